"""skswarm show: print a saved model."""

from typing import Annotated, Any, Literal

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
Dialect = Annotated[
    str | None,
    shared.option(
        "--dialect",
        "NAME",
        "The database: duckdb, sqlite, postgresql, mysql (also MariaDB), sqlserver, spark, "
        "bigquery, snowflake or oracle. Without it, the SQL is for DuckDB and SQLite only.",
    ),
]
Returns = Annotated[
    Literal["prediction", "probability", "rule", "points"] | None,
    shared.option(
        "--returns", "WHAT", "What the SQL gives: prediction, probability, rule or points."
    ),
]
Class = Annotated[
    str | None,
    shared.option(
        "--class", "LABEL", "Whose probability or points. Of two classes, the one that is printed."
    ),
]
_RULES_OF_A_MAP = (
    "For its clusters as rules or SQL, run skswarm map with --rules rules.json, "
    "and then skswarm show rules.json --format sql."
)


def show(
    model: shared.ModelFile,
    form: Format = "text",
    dialect: Dialect = None,
    returns: Returns = None,
    label: Class = None,
    clusters: Clusters = None,
) -> None:
    """Print saved rules, a saved network, or the summary of a saved map."""
    from skswarm.io.model_file.document import load_for_use

    if form != "sql" and (dialect, returns, label) != (None, None, None):
        raise ValueError("--dialect, --returns and --class are for SQL, so add --format sql.")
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
    if form == "sql":
        return _show_sql(loaded, dialect, returns or "prediction", label)
    print_result([kind.show(loaded, form).rstrip("\n"), "\n"])
    if kind.command == "map" and loaded.space_.columns:
        note(_RULES_OF_A_MAP)


def _show_sql(rules: Any, dialect: str | None, returns: str, typed: str | None) -> None:
    from skswarm.rules.formats.sql.engines import DIALECTS, sql_dialect

    if returns not in rules.sql_outputs:
        raise ValueError(f"For this model, --returns must be {' or '.join(rules.sql_outputs)}.")
    if typed is not None and not rules.takes_label(returns):
        raise ValueError("--class is for --returns probability or points, in a model of classes.")
    label = _chosen_class(rules, typed) if rules.takes_label(returns) else None
    print_result([rules.to_sql(returns, label, dialect=dialect), "\n"])
    if label is not None and typed is None:
        note(f"The SQL gives the {returns} of {label!r}.")
    if dialect is None:
        others = ", ".join(list(DIALECTS)[2:])
        note(f"This SQL is for DuckDB and SQLite only. For others, give --dialect: {others}.")
    elif not (language := sql_dialect(dialect)).run_in:
        note(f"This is {language.description}. Compare it with skswarm predict on your own rows.")


def _chosen_class(rules: Any, typed: str | None) -> Any:
    from skswarm.core.messages import listing, suggestion

    labels = {str(label): label for label in rules.classes.tolist()}
    if typed is None and rules.pos_label is None:
        raise ValueError(f"Choose a class with --class: {listing(labels)}.")
    if typed is not None and typed not in labels:
        raise ValueError(f"--class {typed!r} is not a class. {suggestion(typed, list(labels))}")
    return rules.pos_label if typed is None else labels[typed]
