"""Methods ranked by their mean rank on each dataset, and on all that every method has."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from duckdb import DuckDBPyConnection

from fsbench.report.cells import read_results
from fsbench.report.columns import Column
from fsbench.report.layout import DASH, Block, Cell, Request, Row, Table, counted, percent
from fsbench.report.mixing import Mixing
from fsbench.report.results import Result, grouped, in_column_order
from fsbench.report.suites import namesake_notes
from fsbench.report.tables.notes import (
    dataset_notes,
    marked_title,
    processor_notes,
    row_notes,
    sweep_notes,
)

COLUMNS = "Mean rank", "Accuracy", "Seconds per run", "Seeds"


def leaderboard_table(
    connection: DuckDBPyConnection, request: Request, *suites: str, title: str
) -> Table | None:
    blocks, notes, records, shown = [], [], [], []
    for suite, results in _by_task(connection, suites, request):
        finished = in_column_order(result for result in results if result.seeds)
        by_dataset = grouped(finished, lambda result: result.column.dataset).values()
        boards = [*filter(None, map(_on_common_cells, by_dataset))]
        overall = _on_common_cells(finished)
        if not boards:
            continue
        mixing = Mixing([result for rows in boards for cells in rows.values() for result in cells])
        for rows in boards if overall in boards or not overall else [overall, *boards]:
            blocks.append(_block(rows, _standings(rows), mixing))
        for rows in [overall] if overall else boards:
            about = {"datasets": ", ".join(_cells_by_dataset(rows))}
            records += [{"suite": suite, **standing, **about} for standing in _standings(rows)]
        notes += [note for rows in boards for note in _coverage_notes(suite, rows, results)]
        if len(boards) > 1:
            complete = ", ".join(_cells_by_dataset(overall)) if overall else "no dataset"
            notes.append(f"The overall ranks of {suite} cover what every method has: {complete}.")
        notes += [*namesake_notes(connection, suite), *mixing.notes()]
        shown += [result for rows in boards for cells in rows.values() for result in cells]
    if not blocks:
        return None
    episodes = " or ".join(sorted({f"{result.episodes:,}" for result in shown}))
    meaning = (
        "Rank 1 is the best in a cell, and ties share a rank. Accuracy, in per cent, and seconds "
        f"are means over the cells. Seeds is the fewest in any cell, of {episodes} episodes each."
    )
    notes += [*sweep_notes(shown, request), *row_notes(shown), *dataset_notes(shown)]
    return Table(title, blocks, [meaning, *processor_notes(shown), *notes], records)


def _by_task(
    connection: DuckDBPyConnection, suites: Sequence[str], request: Request
) -> Iterator[tuple[str, list[Result]]]:
    for suite in suites:
        results = read_results(connection, suite, request.select)
        for of_task in grouped(results, lambda result: result.task).values():
            yield suite, of_task


def _cells_by_dataset(rows: dict[str, list[Result]]) -> dict[str, list[Result]]:
    return grouped(next(iter(rows.values())), lambda result: result.dataset_heading)


def _coverage_notes(
    suite: str, rows: dict[str, list[Result]], results: Sequence[Result]
) -> Iterator[str]:
    """For one dataset's board."""
    for name, cells in _cells_by_dataset(rows).items():
        settings = "; ".join(cell.column.setting for cell in cells)
        yield f"{suite} on {name} covers {counted(len(cells), 'cell')}: {settings}."
        if cells[0].has_splits:
            yield f"Each of those is the mean over {counted(cells[0].splits, 'class split')}."
        if absent := {result.title: None for result in results if result.label not in rows}:
            yield f"Left out there, for lack of results on those cells: {', '.join(absent)}."


def _on_common_cells(finished: Sequence[Result]) -> dict[str, list[Result]]:
    """Each row's results on the cells that every ranked row has."""
    rows = grouped(finished, lambda result: result.label)
    ranked = [
        {result.column for result in row}
        for row in rows.values()
        if not (row[0].control or row[0].is_unverified)
    ]
    common: set[Column] = set.intersection(*ranked) if ranked else set()
    kept = {
        label: in_column_order(r for r in row if r.column in common) for label, row in rows.items()
    }
    return {label: row for label, row in kept.items() if common and len(row) == len(common)}


def _standings(rows: dict[str, list[Result]]) -> list[dict[str, Any]]:
    from scipy.stats import rankdata

    means = {label: np.array([r.mean for r in row]).round(10) for label, row in rows.items()}
    ranked = [label for label, row in rows.items() if row[0].is_rankable]
    ranks = rankdata([-means[label] for label in ranked], axis=0) if ranked else []
    mean_rank = {label: float(row.mean()) for label, row in zip(ranked, ranks, strict=True)}
    standings: list[dict[str, Any]] = [
        {
            "label": label,
            "mean_rank": mean_rank.get(label),
            "accuracy": percent(float(means[label].mean())),
            "seconds": None if row[0].is_unverified else fmean(r.seconds or 0 for r in row),
            "seeds": min(result.seeds for result in row),
            "control": row[0].control,
            "unverified": row[0].is_unverified,
        }
        for label, row in rows.items()
    ]
    return sorted(standings, key=_place)


def _place(standing: dict[str, Any]) -> tuple[float, ...]:
    """A sweep's rows keep their own order."""
    is_of_a_sweep = not standing["control"] and not standing["mean_rank"]
    accuracy = 0 if is_of_a_sweep else standing["accuracy"]
    return standing["control"], standing["mean_rank"] or np.inf, -accuracy


def _block(rows: dict[str, list[Result]], standings: list[dict[str, Any]], mixing: Mixing) -> Block:
    def row(standing: dict[str, Any]) -> Row:
        results, rank = rows[standing["label"]], standing["mean_rank"]
        first = Cell(f"{rank:.2f}", int(rank == standings[0]["mean_rank"])) if rank else Cell(DASH)
        seconds = DASH if standing["seconds"] is None else f"{standing['seconds']:.1f}"
        texts = f"{standing['accuracy']:.2f}", seconds, str(standing["seeds"])
        title = marked_title(results[0].title, results) + mixing.marks(*results)
        return Row(title, [first, *map(Cell, texts)])

    datasets, task = _cells_by_dataset(rows), next(iter(rows.values()))[0].task
    place = next(iter(datasets)) if len(datasets) == 1 else "overall"
    heading = f"{task.capitalize()} classification: {place}"
    sections = [[*map(row, group)] for group in grouped(standings, lambda s: s["control"]).values()]
    return Block([(heading, name) for name in COLUMNS], sections)
