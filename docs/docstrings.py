"""Makes the reference show what ``help`` shows. Griffe, which reads the source, runs this."""

import inspect
import re

import griffe

_ROLE = re.compile(r":(?:class|func|meth|mod):`~?")
_PLACEHOLDER = re.compile(r"^\s*\{\w+\}$", re.MULTILINE)


class AsInHelp(griffe.Extension):
    def on_object(self, *, obj, **_):
        if obj.docstring:
            if _PLACEHOLDER.search(obj.docstring.value):  # filled in on import
                obj.docstring.value = inspect.getdoc(griffe.dynamic_import(obj.path))
            obj.docstring.value = _ROLE.sub("`", obj.docstring.value)

    def on_class(self, *, cls, **_):
        # The signature and the docstring have the settings and the fitted attributes already.
        for name, member in cls.members.items():
            bare = not member.is_alias and member.is_attribute and not member.docstring
            member.public = not (bare or name.startswith("_"))
