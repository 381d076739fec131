"""Tables as plain text that fits an 80-column terminal."""

import textwrap

from rich.cells import cell_len

from fsbench.report.layout import Block, Row, Table

WIDTH = 80
GAP = 2


def render_text(table: Table) -> str:
    parts = [_lines(part) for block in table.blocks for part in block.split(_fits)]
    if table.bare:
        return "\n\n".join(map("\n".join, parts))
    ranked = any(
        cell.rank for b in table.blocks for rows in b.sections for row in rows for cell in row.cells
    )
    notes = [*table.notes, "* Best in its column."] if ranked else table.notes
    wrapped = [
        textwrap.fill(note, WIDTH, subsequent_indent="  ", break_on_hyphens=False) for note in notes
    ]
    return "\n\n".join([textwrap.fill(table.title, WIDTH), *map("\n".join, [*parts, wrapped])])


def _fits(block: Block) -> bool:
    return max(map(cell_len, _lines(block))) <= WIDTH


def _lines(block: Block) -> list[str]:
    sections = [[_texts(row) for row in rows] for rows in block.sections]
    body = [[block.corner, *[""] * len(block.columns)], *(row for rows in sections for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*body, strict=True)]
    levels = block.spans()
    for spans in reversed(levels):
        start = 1
        for text, count in spans:
            for extra in range(cell_len(text) + 1 - _span(widths, start, count)):
                widths[start + extra % count] += 1
            start += count

    def line(first: str, texts: list[str]) -> str:
        return (" " * GAP).join([first + " " * (widths[0] - cell_len(first)), *texts]).rstrip()

    lines = []
    for spans in levels[:-1]:
        texts, start = [], 1
        for text, count in spans:
            fill = "─" if count > 1 and text else " "
            width = _span(widths, start, count) - 1 + len(text) - cell_len(text)
            spaced = f" {text} " if width > len(text) + 1 else text
            texts.append((spaced.center(width, fill) if count > 1 else text.rjust(width)) + " ")
            start += count
        lines.append(line("", texts))
    header = [block.corner, *(f"{column[-1]} " for column in block.columns)]
    for rows in [[header], *sections]:
        for label, *texts in rows:
            padded = zip(texts, widths[1:], strict=True)
            lines.append(line(label, [" " * (width - cell_len(t)) + t for t, width in padded]))
        lines.append("─" * _span(widths, 0, len(widths)))
    return lines


def _texts(row: Row) -> list[str]:
    # Every cell ends in a place for the mark, so that digits line up.
    cells = [cell.text + ("*" if cell.rank == 1 else " ") for cell in row.cells]
    return [f"  {row.label}" if row.minor else row.label, *cells]


def _span(widths: list[int], start: int, count: int) -> int:
    return sum(widths[start : start + count]) + GAP * (count - 1)
