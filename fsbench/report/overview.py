"""One HTML page with every table, the figures, and the versions and hashes behind them."""

from base64 import b64encode
from collections.abc import Iterator
from html import escape
from io import BytesIO

from duckdb import DuckDBPyConnection
from matplotlib.figure import Figure
from PIL import Image

from fsbench.report.cells import read_results
from fsbench.report.figures.catalogue import FIGURES
from fsbench.report.figures.diagnostics import diagnostics_figure
from fsbench.report.figures.drawing import encode, styled
from fsbench.report.layout import Block, Request, Table, plain_row
from fsbench.report.render.html import Section, html_page, table_section
from fsbench.report.results import Result, Spread, grouped, in_column_order
from fsbench.report.suites import default_suite, suite_name
from fsbench.report.tables.catalogue import all_tables
from fsbench.store.origins import read_origins

PIXELS_PER_INCH = 116
SHOWN = "FROM runs SEMI JOIN suite_runs USING (run_id) WHERE status = 'done'"
PROVENANCE = {
    ("Software", "Protocol", "Device", "Runs"): f"""
        SELECT translate(replace(versions, '":"', ' '), '{{}}"', '').replace(',', ', '),
            protocol_version, device, count(*)
        {SHOWN} GROUP BY ALL ORDER BY ALL""",
    ("Method", "Version", "Runs"): f"""
        SELECT method, method_version, count(*) {SHOWN} GROUP BY ALL ORDER BY ALL""",
    ("Dataset", "Fingerprint", "Setting", "Hash of the test episodes, by seed"): f"""
        SELECT dataset, dataset_fingerprint,
            concat(way, '-way ', shot, '-shot, ', query, ' queries, ', test_episodes, ' episodes',
                if(split > 0, ', split ' || split, ''),
                if(support_noise > 0, format(', {{:g}}% noise', support_noise), ''),
                if(query_imbalance > 0, format(', Dirichlet {{:g}}', query_imbalance), '')),
            list(DISTINCT seed || ': ' || episodes_hash).list_sort().array_to_string(', ')
        {SHOWN} AND test_episodes > 0 GROUP BY ALL ORDER BY ALL""",
}


def overview_page(connection: DuckDBPyConnection, request: Request) -> str:
    tables = all_tables(connection, request)
    with styled():
        figures = list(_figure_sections(connection, request.spread))
    return html_page(
        [*map(table_section, tables), *figures, table_section(_provenance(connection))]
    )


def _figure_sections(connection: DuckDBPyConnection, spread: Spread) -> Iterator[Section]:
    for plot in FIGURES.values():
        suite = plot.suite and default_suite(connection, plot.suite)
        if suite and (figure := plot.draw(connection, suite, spread)):
            yield Section(plot.title, _image(figure, plot.title))
    for suite, columns in _first_columns(connection).items():
        images = (
            _image(diagnostics_figure(connection, cells), cells[0].dataset_title)
            for cells in columns
        )
        title = f"{suite_name(connection, suite)}: episodes, classes and cost"
        yield Section(title, "\n".join(images), ["Each dataset's first column is shown."])


def _first_columns(connection: DuckDBPyConnection) -> dict[str, list[list[Result]]]:
    """By suite, those of its datasets. One whose cells are all in another's is left out."""
    found: dict[frozenset[str], tuple[str, list[Result]]] = {}
    for suite in sorted(origin.suite for origin in read_origins(connection)):
        finished = in_column_order(r for r in read_results(connection, suite) if r.seeds)
        for cells in grouped(finished, lambda result: result.column.dataset).values():
            first = [cell for cell in cells if cell.column == cells[0].column]
            found.setdefault(frozenset(cell.group_ids[0] for cell in first), (suite, first))
    columns: dict[str, list[list[Result]]] = {}
    for groups, (suite, first) in found.items():
        if not any(groups < others for others in found):
            columns.setdefault(suite, []).append(first)
    return columns


def _image(figure: Figure, description: str) -> str:
    """With few colours, it is a fraction of the same figure in SVG."""
    picture, content = Image.open(BytesIO(encode(figure, "png"))).convert("RGB"), BytesIO()
    picture.quantize(96, Image.Quantize.MAXCOVERAGE).save(content, "webp", lossless=True)
    source = f"data:image/webp;base64,{b64encode(content.getvalue()).decode()}"
    size = f'width="{PIXELS_PER_INCH * figure.get_figwidth():.0f}"'
    return f'<div class="scroll"><img src="{source}" {size} alt="{escape(description)}"></div>'


def _provenance(connection: DuckDBPyConnection) -> Table:
    blocks = [
        Block([(name,) for name in names], [[plain_row(*map(str, row)) for row in rows]], corner)
        for (corner, *names), sql in PROVENANCE.items()
        if (rows := connection.execute(sql).fetchall())
    ]
    return Table("Versions and hashes", blocks)
