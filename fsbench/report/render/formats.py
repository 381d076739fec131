"""Rendering tables in the format that the user names."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path

from fsbench.errors import UserError
from fsbench.report.layout import Table
from fsbench.report.render.csv import render_csv
from fsbench.report.render.html import html_page, table_section
from fsbench.report.render.latex import render_latex
from fsbench.report.render.markdown import render_markdown
from fsbench.report.render.text import render_text

SUFFIXES = {
    **{"md": "markdown", "markdown": "markdown", "tex": "latex", "latex": "latex"},
    **{"csv": "csv", "html": "html", "htm": "html"},
}
# Any other ending, such as .log, gets plain text.
NOT_TEXT = {
    *("pdf", "png", "svg", "eps", "ps", "jpg", "jpeg", "gif", "tif", "tiff", "webp", "bmp"),
    *("doc", "docx", "odt", "rtf", "ppt", "pptx", "xls", "xlsx", "ods", "ipynb"),
    *("parquet", "feather", "pkl", "npy", "npz", "h5", "db", "duckdb", "sqlite", "zip", "gz"),
}
OTHER_TEXT = {"json", "jsonl", "tsv", "xml", "yaml", "yml", "toml", "rst", "typ"}


class Format(StrEnum):
    text = "text"
    markdown = "markdown"
    latex = "latex"
    csv = "csv"
    html = "html"

    @classmethod
    def of(cls, file: Path | None, chosen: "Format | None" = None) -> "Format":
        suffix = file.suffix.lower().removeprefix(".") if file else ""
        if suffix in NOT_TEXT or (suffix in OTHER_TEXT and not chosen):
            raise UserError(
                f"A table cannot be written as .{suffix}. Name a file that ends in .txt, .md, "
                ".tex, .csv or .html."
            )
        return chosen or cls(SUFFIXES.get(suffix, "text"))


def render(tables: Sequence[Table], format: Format) -> str:
    if format == Format.csv:
        return render_csv(tables)
    if format == Format.html:
        return html_page([*map(table_section, tables)])
    one = {Format.text: render_text, Format.markdown: render_markdown, Format.latex: render_latex}
    return "\n\n\n".join(map(one[format], tables))
