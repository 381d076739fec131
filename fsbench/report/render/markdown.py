"""Tables as GitHub's Markdown, which has neither grouped headers nor rules."""

import re

from tabulate import tabulate

from fsbench.report.layout import Block, Row, Table


def render_markdown(table: Table) -> str:
    if table.bare:
        return "\n\n".join(map(_block, table.blocks))
    heading = f"### {_escape(table.title)}"
    return "\n\n".join([heading, *map(_block, table.blocks), *map(_escape, table.notes)])


def _block(block: Block) -> str:
    headers = [block.corner, *("<br>".join(map(_escape, filter(None, c))) for c in block.columns)]
    rule = ["───"] * len(headers)
    rows = [line for section in block.sections for line in [rule, *map(_row, section)]][1:]
    alignment = ["left", *["right"] * len(block.columns)]
    return str(tabulate(rows, headers, "pipe", colalign=alignment, disable_numparse=True))


def _row(row: Row) -> list[str]:
    label = f"&emsp;*{_escape(row.label)}*" if row.minor else _escape(row.label)
    return [
        label,
        *(f"**{_escape(c.text)}**" if c.rank == 1 else _escape(c.text) for c in row.cells),
    ]


def _escape(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#])", r"\\\1", " ".join(text.split()))
