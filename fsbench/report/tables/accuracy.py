"""The table of a suite's accuracies, in the papers' layout."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from duckdb import DuckDBPyConnection

from fsbench.names import spell_values
from fsbench.report.cells import read_results
from fsbench.report.columns import Column, condition_levels
from fsbench.report.layout import (
    DASH,
    Block,
    Cell,
    Request,
    Row,
    Table,
    mean_and_spread,
    percent,
    plain_row,
)
from fsbench.report.published import read_published
from fsbench.report.results import Result, dataset_heading, grouped
from fsbench.report.significance import significance
from fsbench.report.suites import namesake_notes
from fsbench.report.tables.grid import Grid, make_grid
from fsbench.report.tables.notes import accuracy_notes, marked_title

# TEG's main table stacks two blocks of this width.
COLUMNS_PER_BLOCK = 12
TEG_BASELINES = "maml", "protonet", "meta-gnn", "g-meta", "gpn", "tent"


def accuracy_table(
    connection: DuckDBPyConnection,
    request: Request,
    suite: str,
    *,
    title: str,
    source: str | None = None,
) -> Table | None:
    """`source` names the published table whose layout it follows, if any."""
    results = read_results(connection, suite, request.select)
    figures = read_published() if request.published else []
    figures = [figure for figure in figures if request.only.keeps(figure.method, figure.column)]
    grid = make_grid(results, figures, source)
    if not grid.columns:
        return None
    tested = significance(connection, grid.finished, request.against) if request.against else None
    grid = replace(grid, verdicts=tested.verdicts) if tested else grid
    blocks = [_block(grid, columns, request, source) for columns in _stacked(grid)]
    notes = [*namesake_notes(connection, suite), *accuracy_notes(grid, request, source)]
    if tested:
        notes.insert(1, tested.note)
    if _shows_improvement(grid, source):
        rivals = [grid.rows[name] for name in TEG_BASELINES if name in grid.rows]
        notes.append(f"Rel Improv. is TEG over the best of {', '.join(rivals) or DASH}, minus 1.")
    return Table(title, blocks, notes, _records(grid, suite, request))


def relative_improvement(means: Mapping[str, float | None]) -> float | None:
    """TEG over the best of its paper's other rows, minus 1."""
    teg, best = means.get("teg"), max(means.get(name) or 0 for name in TEG_BASELINES)
    return teg / best - 1 if teg is not None and best else None


def _shows_improvement(grid: Grid, source: str | None) -> bool:
    return source == "teg-diversity" and "teg" in grid.rows


def _stacked(grid: Grid) -> list[list[Column]]:
    """Whole datasets of one task, side by side while they fit."""
    blocks = []
    for of_task in grouped(grid.columns, lambda column: grid.tasks[column.dataset]).values():
        block: list[Column] = []
        for columns in grouped(of_task, lambda column: column.dataset).values():
            if block and len(block) + len(columns) > COLUMNS_PER_BLOCK:
                blocks.append(block)
                block = []
            block += columns
        blocks.append(block)
    return blocks


def _headers(grid: Grid, columns: Sequence[Column], source: str | None) -> list[tuple[str, ...]]:
    generated = {result.column.dataset for result in grid.finished if result.generated}
    one_way_each = len({column[:2] for column in columns}) == len({c.dataset for c in columns})

    headings = grid.datasets | {
        r.column.trained.dataset: r.train_heading for r in grid.measured.values()
    }

    def header(column: Column) -> tuple[str, ...]:
        dataset = dataset_heading(grid.datasets[column.dataset], column.dataset in generated)
        episode = [f"{column.way}-way", f"{column.shot}-shot"]
        if any(other.restricted for other in columns):
            episode = [" ".join(episode), column.availability]
        elif source == "faith-main" and one_way_each:
            episode = episode[1:]
        above, below = condition_levels(column, columns, headings)
        return dataset, *above, *episode, *below

    return [header(column) for column in columns]


def _block(grid: Grid, columns: list[Column], request: Request, source: str | None) -> Block:
    best = {column: _best_two(grid, column) for column in columns}
    methods: list[Row] = []
    controls: list[Row] = []
    for label in grid.rows:
        results = [grid.measured.get((label, column)) for column in columns]
        if not any(results) and not any((label, column) in grid.published for column in columns):
            continue
        cells = [_cell(result, grid, best, request) for result in results]
        section = controls if any(result and result.control for result in results) else methods
        section.append(Row(marked_title(grid.rows[label], [*filter(None, results)]), cells))
        if request.select:
            chosen = [spell_values(r.swept) if r and r.seeds else "" for r in results]
            section.append(plain_row("selected", *chosen, minor=True))
        section += _published_rows(grid, label, columns)
    improvement = _improvement_rows(grid, columns) if _shows_improvement(grid, source) else []
    sections = [methods, improvement, controls, _availability_rows(grid, columns)]
    return Block(_headers(grid, columns, source), sections).only(range(len(columns)))


def _best_two(grid: Grid, column: Column) -> list[float]:
    results = [grid.measured.get((label, column)) for label in grid.rows]
    means = {round(r.mean, 4) for r in results if r and r.mean is not None and grid.is_ranked(r)}
    return sorted(means, reverse=True)[:2]


def _cell(
    result: Result | None, grid: Grid, best: Mapping[Column, list[float]], request: Request
) -> Cell:
    if result is None or result.mean is None:
        return Cell(DASH)
    text = mean_and_spread(result.mean, result.spread(request.spread)) + grid.mixing.marks(result)
    if verdict := grid.verdicts.get((result.label, result.column)):
        text += verdict.mark
    if result.runs < grid.most_runs:
        text += f" (n={result.runs})"
    shown, leaders = round(result.mean, 4), best[result.column]
    return Cell(
        text, leaders.index(shown) + 1 if shown in leaders and grid.is_ranked(result) else 0
    )


def _published_rows(grid: Grid, label: str, columns: Sequence[Column]) -> list[Row]:
    figures, differences = [], []
    for column in columns:
        figure, result = grid.published.get((label, column)), grid.measured.get((label, column))
        mean = result.mean if result else None
        mark = "‡" if figure and figure.suspect else ""
        figures.append(mean_and_spread(figure.mean, figure.std) + mark if figure else "")
        differences.append(
            f"{100 * (mean - figure.mean):+.2f}" if figure and mean is not None else ""
        )
    return [
        plain_row("published", *figures, minor=True),
        plain_row("difference", *differences, minor=True),
    ]


def _improvement_rows(grid: Grid, columns: Sequence[Column]) -> list[Row]:
    def texts(cells: Mapping[tuple[str, Column], Any], missing: str) -> list[str]:
        gains = [
            relative_improvement(
                {row: cell.mean for (row, at), cell in cells.items() if at == column}
            )
            for column in columns
        ]
        return [missing if gain is None else f"{gain:.1%}" for gain in gains]

    comparable = {key: r for key, r in grid.measured.items() if grid.is_ranked(r)}
    return [
        plain_row("Rel Improv.", *texts(comparable, DASH)),
        plain_row("published", *texts(grid.published, ""), minor=True),
    ]


def _availability_rows(grid: Grid, columns: Sequence[Column]) -> list[Row]:
    if not any(column.restricted for column in columns):
        return []
    fullest = {result.column: result for result in sorted(grid.finished, key=lambda r: r.runs)}
    results = [fullest.get(column) for column in columns]
    return [
        plain_row("Classes", *(f"{r.available_classes:,.0f}" if r else "" for r in results)),
        plain_row("Labels", *(f"{r.available_labels:,.0f}" if r else "" for r in results)),
    ]


def _records(grid: Grid, suite: str, request: Request) -> list[dict[str, Any]]:
    records = []
    for label in grid.rows:
        for column in grid.columns:
            result, figure = grid.measured.get((label, column)), grid.published.get((label, column))
            record: dict[str, Any] = {"suite": suite, "label": label, **column.plain_fields}
            if result:
                record |= {
                    "mean": percent(result.mean),
                    "spread": percent(result.spread(request.spread)),
                    "spread_kind": request.spread.name_for(result),
                    "seeds": result.seeds,
                    "episodes": result.episodes,
                    "params": spell_values(result.changed_params),
                    "transductive": result.transductive,
                    "control": result.control,
                    "generated": result.generated,
                    "query": result.query,
                    "holdout": result.holdout,
                    "method_version": result.method_version,
                    "splits": result.splits,
                }
            if figure:
                gap = None if not result or result.mean is None else result.mean - figure.mean
                record |= {
                    "published_mean": percent(figure.mean),
                    "published_std": percent(figure.std),
                    "difference": percent(gap),
                    "published_note": figure.note,
                }
            if result or figure:
                trials = (result.trials or 0) if result else 0
                record |= {"trials": trials, **column.condition_fields}
                record["unverified"] = bool(result and result.is_unverified)
                if verdict := grid.verdicts.get((label, column)):
                    record |= {"gain": percent(verdict.difference), "p_holm": verdict.p_holm}
                records.append(record)
    return records
