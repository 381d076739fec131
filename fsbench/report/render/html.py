"""Tables as HTML, and the page around them."""

from collections.abc import Iterable
from html import escape
from pathlib import Path

from fsbench.report.layout import Block, Cell, Row, Table


def html_page(sections: Iterable[str]) -> str:
    """A single file that needs no network."""
    template = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    return template.replace("<!-- sections -->", "\n".join(sections))


def html_section(title: str, body: str, notes: Iterable[str] = ()) -> str:
    paragraphs = "".join(f"<p>{escape(note)}</p>" for note in notes)
    return f"<section><h2>{escape(title)}</h2>\n{body}\n{paragraphs}</section>"


def render_html(table: Table) -> str:
    body = "\n".join(map(_block, table.blocks))
    return body if table.bare else html_section(table.title, body, table.notes)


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
    cells = "".join(f"<td>{_cell(cell)}</td>" for cell in row.cells)
    return f'{start}<th scope="row" class="row">{escape(row.label)}</th>{cells}</tr>\n'


def _cell(cell: Cell) -> str:
    return {1: "<b>{}</b>", 2: "<u>{}</u>"}.get(cell.rank, "{}").format(escape(cell.text))
