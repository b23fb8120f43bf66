"""skswarm show: print a saved model."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from skswarm.cli import options as shared
from skswarm.cli.console import print_result

Format = Annotated[
    Literal["text", "sql", "python", "bif", "dot"],
    shared.option("--format", "NAME", "text; for rules, sql or python; for a network, bif or dot."),
]


def show(model: shared.ModelFile, form: Format = "text") -> None:
    """Print saved rules, a saved network, or the summary of a saved map."""
    from skswarm.cli.models import is_vector_model, load_model

    loaded = load_model(model)
    if is_vector_model(loaded):
        raise ValueError(
            f"{model} holds a {type(loaded).__name__}, which has no text. "
            "Use it with skswarm predict, or open it in Python with skswarm.load."
        )
    held, writers = _writers(loaded)
    if form not in writers:
        raise ValueError(f"{model} holds {held}, so --format must be {' or '.join(writers)}.")
    print_result([writers[form]().rstrip("\n"), "\n"])


def _writers(model: Any) -> tuple[str, dict[str, Callable[[], str]]]:
    """What the model is, and its formats."""
    from skswarm.cli.models import is_associations, is_map, is_network

    if is_associations(model):
        return "association rules", {"text": model.__str__}
    if is_map(model):
        from skswarm.report.maps.text import map_text

        return "a map", {"text": lambda: map_text(model)}
    if is_network(model):
        from skswarm.report.networks.text import network_text

        exports = {"bif": model.to_bif, "dot": model.to_dot}
        return "a network", {"text": lambda: network_text(model), **exports}
    return "rules", {"text": model.__str__, "sql": model.to_sql, "python": model.to_python}
