"""Rendering a self-contained HTML page.

Each kind of report keeps its templates in its own ``templates`` folder. They go by their bare
names, and extend ``base.html``.
"""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from skswarm import __version__
from skswarm.report import wording

_environment = Environment(
    loader=FileSystemLoader(sorted(Path(__file__).parent.glob("**/templates"))),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.filters.update(amount=wording.amount, counted=wording.count, percent=wording.percent)
_environment.filters.update(fine_percent=wording.fine_percent)


def render(template: str, **values: Any) -> str:
    page = _environment.get_template(template).render(version=__version__, **values)
    return page.encode(errors="replace").decode()  # A file's name need not be valid Unicode.
