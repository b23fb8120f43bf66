"""What MkDocs needs to build the reference."""

import re

_ROLE = re.compile(r":(?:class|func|meth|mod):(?=<code>)(<code>)~?")


def on_page_content(html, **_):
    """Docstrings mark names as Sphinx does, which Markdown would show as it stands."""
    return _ROLE.sub(r"\1", html)
