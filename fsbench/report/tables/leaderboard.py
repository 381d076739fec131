"""Methods ranked by their mean rank over the cells that all of them have."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from duckdb import DuckDBPyConnection

from fsbench.report.cells import read_results
from fsbench.report.columns import Column
from fsbench.report.layout import DASH, Block, Cell, Request, Row, Table, counted, percent
from fsbench.report.mixing import Mixing
from fsbench.report.results import Result, grouped, in_column_order
from fsbench.report.suites import namesake_notes
from fsbench.report.tables.notes import dataset_notes, marked_title, row_notes, sweep_notes

COLUMNS = "Mean rank", "Accuracy", "Seconds per run", "Seeds"


def leaderboard_table(
    connection: DuckDBPyConnection, request: Request, *suites: str, title: str
) -> Table | None:
    blocks, notes, records, shown = [], [], [], []
    for suite in suites:
        results = read_results(connection, suite, request.select)
        rows = _on_common_cells([result for result in results if result.seeds])
        if not rows:
            continue
        standings = _standings(rows)
        records += [{"suite": suite, **standing} for standing in standings]
        mixing = Mixing([result for cells in rows.values() for result in cells])
        blocks.append(_block(rows, standings, mixing))
        first = next(iter(rows.values()))
        cells = grouped(first, lambda result: result.dataset_title)
        names = (f"{name} {', '.join(r.column.setting for r in cells[name])}" for name in cells)
        notes.append(f"{suite} covers {counted(len(first), 'cell')}: {'; '.join(names)}.")
        notes += [*namesake_notes(connection, suite), *mixing.notes()]
        if first[0].has_splits:
            notes.append(f"Each cell is the mean over {counted(first[0].splits, 'class split')}.")
        if absent := {r.title: None for r in results if r.label not in rows}:
            notes.append(f"Left out, for lack of results on those cells: {', '.join(absent)}.")
        shown += [result for cells in rows.values() for result in cells]
    if not blocks:
        return None
    episodes = " or ".join(sorted({f"{result.episodes:,}" for result in shown}))
    meaning = (
        "Rank 1 is the best in a cell, and ties share a rank. Accuracy, in per cent, and seconds "
        f"are means over the cells. Seeds is the fewest in any cell, of {episodes} episodes each."
    )
    notes += [*sweep_notes(shown, request), *row_notes(shown), *dataset_notes(shown)]
    return Table(title, blocks, [meaning, *notes], records)


def _on_common_cells(finished: Sequence[Result]) -> dict[str, list[Result]]:
    """Each row's results on the cells that every ranked row has."""
    rows = grouped(finished, lambda result: result.label)
    ranked = [{result.column for result in row} for row in rows.values() if not row[0].control]
    common: set[Column] = set.intersection(*ranked) if ranked else set()
    kept = {
        label: in_column_order(r for r in row if r.column in common) for label, row in rows.items()
    }
    return {label: row for label, row in kept.items() if common and len(row) == len(common)}


def _standings(rows: dict[str, list[Result]]) -> list[dict[str, Any]]:
    from scipy.stats import rankdata

    means = {label: np.array([r.mean for r in row]).round(10) for label, row in rows.items()}
    ranked = [label for label, (r, *_) in rows.items() if not (r.control or r.is_of_a_sweep)]
    ranks = rankdata([-means[label] for label in ranked], axis=0) if ranked else []
    mean_rank = {label: float(row.mean()) for label, row in zip(ranked, ranks, strict=True)}
    standings: list[dict[str, Any]] = [
        {
            "label": label,
            "mean_rank": mean_rank.get(label),
            "accuracy": percent(float(means[label].mean())),
            "seconds": float(np.mean([result.seconds or 0 for result in row])),
            "seeds": min(result.seeds for result in row),
            "control": row[0].control,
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
        texts = f"{standing['accuracy']:.2f}", f"{standing['seconds']:.1f}", str(standing["seeds"])
        title = marked_title(results[0].title, results) + mixing.marks(*results)
        return Row(title, [first, *map(Cell, texts)])

    heading = f"{next(iter(rows.values()))[0].task.capitalize()} classification"
    sections = [[*map(row, group)] for group in grouped(standings, lambda s: s["control"]).values()]
    return Block([(heading, name) for name in COLUMNS], sections)
