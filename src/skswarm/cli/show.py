"""skswarm show: print a saved model."""

from typing import Annotated, Literal

from skswarm.cli.shared.arguments import options as shared
from skswarm.cli.shared.console import note, print_result
from skswarm.cli.shared.recutting import Clusters, with_clusters
from skswarm.kinds import kind_of

Format = Annotated[
    Literal["text", "sql", "python", "pmml", "bif", "dot"],
    shared.option(
        "--format", "NAME", "text; for rules, sql, python or pmml; for a network, bif or dot."
    ),
]
_RULES_OF_A_MAP = (
    "For its clusters as rules or SQL, run skswarm map with --rules rules.json, "
    "and then skswarm show rules.json --format sql."
)


def show(model: shared.ModelFile, form: Format = "text", clusters: Clusters = None) -> None:
    """Print saved rules, a saved network, or the summary of a saved map."""
    from skswarm.io.model_file.document import load_for_use

    kind = kind_of(loaded := load_for_use(model))
    if not kind.formats:
        raise ValueError(
            f"{model} holds a {kind.name}, which has no text. "
            "Use it with skswarm predict, or open it in Python with skswarm.load."
        )
    if form not in kind.formats:
        forms = " or ".join(kind.formats)
        hint = f" {_RULES_OF_A_MAP}" if kind.command == "map" else ""
        raise ValueError(f"{model} holds {kind.noun}, so --format must be {forms}.{hint}")
    loaded = with_clusters(loaded, model, clusters)
    print_result([kind.show(loaded, form).rstrip("\n"), "\n"])
    if kind.command == "map" and loaded.space_.columns:
        note(_RULES_OF_A_MAP)
