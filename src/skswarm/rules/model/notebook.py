"""Rules as a notebook shows them."""

from collections.abc import Callable
from html import escape
from typing import Any

# It takes the notebook's own colours. MathJax would read the text between two dollar signs.
_BOX = (
    '<pre class="tex2jax_ignore mathjax_ignore" style="white-space: pre; overflow: auto; '
    "max-height: 40em; margin: 0.5em 0; padding: 0.75em 1em; line-height: 1.45; "
    'border: 1px solid #8886; border-radius: 4px">{}</pre>'
)


def rules_html(rules: Any) -> str:
    return _BOX.format(escape(str(rules)))


class ShowsRules:
    """For a learner: once it is fitted, its rules follow scikit-learn's diagram of it."""

    @property
    def _repr_html_(self) -> Callable[[], str]:
        diagram = super()._repr_html_  # type: ignore[misc]  # absent where diagrams are turned off
        return lambda: diagram() + self._rules_html()

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        bundle = super()._repr_mimebundle_(**kwargs)  # type: ignore[misc]
        if "text/html" in bundle:
            bundle["text/html"] += self._rules_html()
        return bundle

    def _rules_html(self) -> str:
        return rules_html(self.rules_) if hasattr(self, "rules_") else ""
