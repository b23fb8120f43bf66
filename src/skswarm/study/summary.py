"""A table with remarks, laid out for the terminal or as Markdown."""

import re
from dataclasses import dataclass

_MARKUP = re.compile(r"[\\`*|\[\]]|\b_|_\b|<(?=[A-Za-z/!?])|&(?=\w+;|#)")


@dataclass(frozen=True)
class Summary:
    header: list[str]
    rows: list[list[str]]
    remarks: list[str]
    cautions: list[str]

    def text(self) -> str:
        table = [[" ".join(cell.split()) for cell in row] for row in (self.header, *self.rows)]
        first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
        lines = [
            "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
            for name, *cells in table
        ]
        return "\n".join([*lines, "", *self.remarks, *self.cautions])

    def markdown(self) -> str:
        rule = ["---", *["--:"] * (len(self.header) - 1)]
        header, *rows = (list(map(_escaped, row)) for row in (self.header, *self.rows))
        lines = [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
        return "\n".join([*lines, "", _escaped(" ".join(self.remarks + self.cautions))])


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
