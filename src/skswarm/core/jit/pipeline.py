"""Numba's compiler, without the work that a tree of kernels over large named tuples wastes.

Numba optimises each callee and emits its machine code, then does both again inside every caller
above it. It also copies a whole named tuple to read one field, and leaves LLVM to undo that.
"""

import gc
from collections import Counter
from functools import cached_property
from typing import Any

from numba.core import codegen, compiler, ir, lowering, typed_passes, types
from numba.core.compiler_machinery import register_pass


class _Lower(lowering.Lower):
    """Keeps out of memory the tuples and arrays that a kernel names once, before any branch."""

    @cached_property
    def _values(self) -> dict[str, Any]:
        def assigned(block: Any) -> list[str]:
            return [each.target.name for each in block.find_insts(ir.Assign)]

        counts = Counter(name for block in self.blocks.values() for name in assigned(block))
        return dict.fromkeys(
            name
            for name in assigned(self.blocks[self.firstblk])
            if counts[name] == 1 and isinstance(self.typeof(name), types.BaseTuple | types.Array)
        )

    def _alloca_var(self, name: str, fetype: Any) -> None:
        if name not in self._values:
            super()._alloca_var(name, fetype)

    def storevar(self, value: Any, name: str, argidx: int | None = None) -> None:
        if name in self._values:
            self._values[name] = value
        else:
            super().storevar(value, name, argidx)

    def loadvar(self, name: str) -> Any:
        return self._values[name] if name in self._values else super().loadvar(name)

    def delvar(self, name: str) -> None:
        if name not in self._values:  # kernels count no references
            super().delvar(name)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "skswarm_lowering"
    lowering_class: Any = _Lower


class KernelCompiler(compiler.Compiler):
    def compile_extra(self, func: Any) -> Any:
        """Compiling makes millions of objects, which the collector would search again and again."""
        collects = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(func)
        finally:
            if collects:
                gc.enable()

    def define_pipelines(self) -> list[Any]:
        # Measures are called by the address of their C entry. Nothing that takes a tuple is.
        if any(isinstance(each, types.BaseTuple) for each in self.state.args):
            self.state.flags.no_cfunc_wrapper = True
        [pipeline] = super().define_pipelines()
        pipeline.passes = [
            (_Lowering if step is typed_passes.NativeLowering else step, description)
            for step, description in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]


class _CalleeLibrary(codegen.JITCodeLibrary):
    """Code that is optimised and emitted only as a part of the kernel that Python calls."""

    def _optimize_final_module(self) -> None:
        defined = [each for each in self._final_module.functions if not each.is_declaration]
        shared = [each for each in defined if each.linkage.name not in ("internal", "private")]
        for function in shared:
            function.linkage = "linkonce_odr"
        self._shared_module = self._final_module.clone()
        for function in shared:
            function.linkage = "available_externally"  # LLVM emits nothing for these


class CalleeCompiler(KernelCompiler):
    def define_pipelines(self) -> list[Any]:
        self.state.flags.no_cpython_wrapper = self.state.flags.no_cfunc_wrapper = True
        self.state.library = _CalleeLibrary(
            self.state.targetctx.codegen(), self.state.func_id.func_qualname
        )
        return super().define_pipelines()
