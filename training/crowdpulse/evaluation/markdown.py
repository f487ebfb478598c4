"""Figures as Markdown, which reads well in a terminal too."""

from collections.abc import Iterable, Sequence

UNDEFINED = "-"


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The first column is set to the left, and the others to the right."""
    cells = [[cell.replace("|", r"\|") for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    lines = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in cells)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def figure(value: float | None, form: str, unit: str = "") -> str:
    return UNDEFINED if value is None else f"{value:{form}}{unit}"
