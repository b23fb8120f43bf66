"""--derive: the formulas of derived columns, in the table's own spelling."""

from collections.abc import Collection, Mapping, Sequence

from skswarm.cli.rules.rule_files import respelled
from skswarm.cli.shared.errors import blaming
from skswarm.cli.shared.tables.columns import refuse_ignored
from skswarm.io.tables import header
from skswarm.io.tables.options import ReadOptions
from skswarm.rules.formats.derived_syntax import declared_in, read_derivation
from skswarm.rules.formats.text import format_value


def found_formulas(
    typed: Sequence[str], features: Collection[str], target: str, options: ReadOptions
) -> dict[str, str]:
    """Each derived column's name and formula. The learner finds any other fault."""
    formulas: dict[str, str] = {}
    for text in typed:
        with blaming("--derive"):
            derivation = read_derivation(text)
        name, sources = derivation.name.text, [token for token, _ in derivation.sources()]
        names = [token.text for token in sources]
        refuse_ignored("--derive", names, options)
        if header.match([*names, name], [target]):
            raise ValueError(f"--derive can neither use the target {target!r} nor take its name.")
        if name in formulas:
            raise ValueError(f"--derive gives the name {name!r} twice.")
        formulas[name] = respelled(text, sources, features)[derivation.parts[0].start :].strip()
    return formulas


def formula_sources(formulas: Mapping[str, str]) -> set[str]:
    derivations = (read_derivation(text, name) for name, text in formulas.items())
    return {token.text for each in derivations for token, _ in each.sources()}


def declaring(text: str, formulas: Mapping[str, str]) -> str:
    """A person's model, which may then use these columns without DERIVE lines of its own."""
    own = {derivation.name.text for derivation in declared_in(text)}
    lines = [f"DERIVE {format_value(n)} = {each}" for n, each in formulas.items() if n not in own]
    return "\n".join([text, *lines])
