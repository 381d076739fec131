"""Tables as HTML, and the page around them."""

from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

from fsbench.report.layout import DASH, Block, Cell, Row, Table

WIDTH = 130  # in characters, of a table that a laptop's window holds
LONGEST_UNWRAPPED = 24


class Section(NamedTuple):
    title: str  # none, if it is bare
    body: str
    notes: Sequence[str] = ()


def html_page(sections: Sequence[Section]) -> str:
    """A single file that needs no network."""
    numbered = list(enumerate(sections, start=1))
    links = "".join(f'<li><a href="#s{n}">{escape(one.title)}</a></li>\n' for n, one in numbered)
    parts = [f"<nav><ol>\n{links}</ol></nav>"] if len(sections) > 1 else []
    parts += [_section(*pair) for pair in numbered]
    template = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    return template.replace("<!-- sections -->", "\n".join(parts))


def table_section(table: Table) -> Section:
    filled = [block for block in map(_without_dashes, table.blocks) if block.columns]
    body = "\n".join(_block(part) for block in filled for part in block.split(_fits))
    return Section("", body) if table.bare else Section(table.title, body, table.notes)


def _section(number: int, section: Section) -> str:
    if not section.title:
        return section.body
    notes = "".join(f"<p>{escape(note)}</p>" for note in section.notes)
    heading = f"<h2>{escape(section.title)}</h2>"
    return f'<section id="s{number}">{heading}\n{section.body}\n{notes}</section>'


def _columns(block: Block) -> list[list[str]]:
    rows = [row for rows in block.sections for row in rows]
    return [[row.cells[index].text for row in rows] for index in range(len(block.columns))]


def _without_dashes(block: Block) -> Block:
    return block.only([i for i, texts in enumerate(_columns(block)) if set(texts) - {DASH, ""}])


def _fits(block: Block) -> bool:
    labels = [row.label for rows in block.sections for row in rows]
    widths = (max(map(len, texts), default=0) for texts in [labels, *_columns(block)])
    return sum(min(width, LONGEST_UNWRAPPED) + 2 for width in widths) <= WIDTH


def _block(block: Block) -> str:
    levels = [
        "".join(f'<th colspan="{count}">{escape(text)}</th>' for text, count in spans)
        for spans in block.spans()
    ]
    levels[0] = f'<th rowspan="{len(levels)}" class="row">{escape(block.corner)}</th>{levels[0]}'
    head = "".join(f"<tr>{level}</tr>" for level in levels)
    body = "".join(f"<tbody>{''.join(map(_row, rows))}</tbody>" for rows in block.sections)
    return f'<div class="scroll"><table><thead>{head}</thead>\n{body}</table></div>'


def _row(row: Row) -> str:
    start = '<tr class="minor">' if row.minor else "<tr>"
    cells = "".join(map(_cell, row.cells))
    return f'{start}<th scope="row" class="row">{escape(row.label)}</th>{cells}</tr>\n'


def _cell(cell: Cell) -> str:
    text = {1: "<b>{}</b>", 2: "<u>{}</u>"}.get(cell.rank, "{}").format(escape(cell.text))
    is_long = len(cell.text) > LONGEST_UNWRAPPED
    return f'<td class="long">{text}</td>' if is_long else f"<td>{text}</td>"
