"""Rendering tables in the format that the user names."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path

from fsbench.report.layout import Table
from fsbench.report.render.csv import render_csv
from fsbench.report.render.html import html_page, render_html
from fsbench.report.render.latex import render_latex
from fsbench.report.render.markdown import render_markdown
from fsbench.report.render.text import render_text


class Format(StrEnum):
    text = "text"
    markdown = "markdown"
    latex = "latex"
    csv = "csv"
    html = "html"

    @classmethod
    def of(cls, file: Path | None) -> "Format":
        known = {".md": cls.markdown, ".tex": cls.latex, ".csv": cls.csv, ".html": cls.html}
        return known.get(file.suffix.lower() if file else "", cls.text)


def render(tables: Sequence[Table], format: Format) -> str:
    if format == Format.csv:
        return render_csv(tables)
    if format == Format.html:
        return html_page(map(render_html, tables))
    one = {Format.text: render_text, Format.markdown: render_markdown, Format.latex: render_latex}
    return "\n\n\n".join(map(one[format], tables))
