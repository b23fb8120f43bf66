"""skswarm query: ask a saved network about one column, given some others."""

from typing import Annotated, Any

import typer

from skswarm.cli.shared.arguments import options as shared
from skswarm.cli.shared.console import note, print_result
from skswarm.cli.shared.errors import blaming
from skswarm.kinds import kind_of

Asked = Annotated[str, typer.Argument(metavar="COLUMN", help="The column to ask about.")]
Given = Annotated[
    list[str] | None,
    shared.option("--given", "COLUMN=VALUE", "A known value, or a state such as a bin."),
]


def query(model: shared.ModelFile, column: Asked, given: Given = None) -> None:
    """Print the probabilities of a column's states in a saved network, given what is known."""
    from skswarm.io.model_file.document import load_for_use
    from skswarm.io.tables import header

    kind = kind_of(network := load_for_use(model))
    if kind.command != "network":
        raise ValueError(f"{model} holds no network. Learn one with skswarm network.")
    columns = {each.name: each for each in network.columns_}
    [column] = header.require([column], columns, " in the network")
    known = {}
    for text in given or ():
        with blaming("--given"):
            name, value = _split(text, list(columns))
            if name in known:
                raise ValueError(f"Column {name!r} is given twice.")
        known[name] = _as_trained(columns[name], value)
    rows = [(column, "Probability")]
    for state, chance in network.query(column, known).items():
        rows.append((str(state), f"{chance:.4f}" if chance >= 1e-3 else f"{chance:.2g}"))
    rows = [(state if state.isprintable() else repr(state), chance) for state, chance in rows]
    width = max(len(state) for state, _ in rows)
    print_result(f"{state:<{width}}  {chance:>11}\n" for state, chance in rows)


def _split(text: str, names: list[str]) -> tuple[str, str]:
    """A name and a value may both hold an equals sign."""
    from skswarm.io.tables import header

    pairs = [(text[:at], text[at + 1 :]) for at, sign in enumerate(text) if sign == "="]
    if not pairs:
        raise ValueError(f"--given takes COLUMN=VALUE, but is {text!r}.")
    typed, value = next((pair for pair in pairs if header.match([pair[0]], names)), pairs[0])
    [name] = header.require([typed], names, " in the network")
    return name, value.strip()


def _as_trained(column: Any, text: str) -> Any:
    """A category is found as in a file, whatever its letter case or its spelling as a number."""
    import numpy as np

    from skswarm.io.tables.columns.categories import match_trained

    if not column.is_categorical:
        return text
    found, [code] = match_trained(column, [text], np.zeros(1, int), ".", note)
    return found.categories[code] if code >= 0 else None
