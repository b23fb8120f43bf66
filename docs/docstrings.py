"""Makes the reference show what ``help`` shows. Griffe, which reads the source, runs this."""

import inspect
import re

import griffe

_ROLE = re.compile(r":(?:class|func|meth|mod):`~?")
_PLACEHOLDER = re.compile(r"^\s*\{\w+\}$", re.MULTILINE)


class AsInHelp(griffe.Extension):
    def on_object(self, *, obj, **_):
        if obj.is_class and "__init__" in obj.members:
            # Griffe takes a bare `ClassVar` of a dataclass for a field.
            init = obj.members["__init__"]
            init.parameters = griffe.Parameters(*(p for p in init.parameters if p.name[0] != "_"))
        if obj.docstring:
            if _PLACEHOLDER.search(obj.docstring.value):  # filled in on import
                obj.docstring.value = inspect.getdoc(griffe.dynamic_import(obj.path))
            obj.docstring.value = _ROLE.sub("`", obj.docstring.value)
        elif obj.is_function or (obj.is_attribute and obj.parent.is_module):
            # Only what has a docstring is listed, and a method's signature is worth showing.
            obj.docstring = griffe.Docstring("", parent=obj)
