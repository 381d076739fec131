"""The paired difference between two rows, in every cell that both have."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from duckdb import DuckDBPyConnection

from fsbench.errors import UserError
from fsbench.names import resolve, spell_values
from fsbench.report.layout import DASH, Block, Row, Table, percent, plain_row
from fsbench.report.results import (
    Column,
    Result,
    grouped,
    in_column_order,
    read_results,
    sorted_columns,
)
from fsbench.report.statistics import Estimate, holm, paired_estimate
from fsbench.report.tables.catalogue import resolve_suite
from fsbench.report.tables.notes import dataset_notes

COLUMNS = "Seeds", "Difference", "95% interval", "Won", "Tied", "p"


@dataclass(frozen=True)
class Pair:
    first: Result
    second: Result
    differences: np.ndarray  # [seeds, episodes]


def comparison_table(
    connection: DuckDBPyConnection, first: str, second: str, suite: str | None = None
) -> Table:
    results = _finished(connection, suite)
    if not results:
        raise UserError("There are no results to compare yet. To get some: fsbench run quickstart")
    first, second = (resolve(name, results, "method with results") for name in (first, second))
    if first == second:
        raise UserError(f"Both names are {first}. Name two different methods.")
    pairs = _pairs(connection, results[first], results[second])
    if not pairs:
        raise UserError(
            f"{first} and {second} have met no test episodes in common. Run both in one suite, so "
            "that they share a dataset, way, shot, query, episode count and seed."
        )
    estimates = [paired_estimate(pair.differences) for pair in pairs]
    corrected = iter(holm([estimate.p_value for estimate in estimates if estimate]))
    records = [
        _record(pair, estimate, next(corrected) if estimate else None)
        for pair, estimate in zip(pairs, estimates, strict=True)
    ]
    titles = {pair.first.column.dataset: pair.first.dataset_title for pair in pairs}
    blocks = [
        Block([(name,) for name in COLUMNS], [[*map(_row, group)]], titles[dataset])
        for dataset, group in grouped(records, lambda record: record["dataset"]).items()
    ]
    unpaired = {r.column for r in results[first]} & {r.column for r in results[second]}
    unpaired -= {pair.first.column for pair in pairs}
    return Table(f"{first} minus {second}", blocks, _notes(pairs, unpaired), records)


def _finished(connection: DuckDBPyConnection, suite: str | None) -> dict[str, list[Result]]:
    """Results by label, those of the latest suite first."""
    sql = "SELECT suite FROM suites ORDER BY invoked_at DESC"
    everything = [name for (name,) in connection.execute(sql).fetchall()]
    suites = [resolve_suite(connection, suite)] if suite else everything
    results = [r for name in suites for r in in_column_order(read_results(connection, name))]
    return grouped((result for result in results if result.seeds), lambda result: result.label)


def _pairs(
    connection: DuckDBPyConnection, firsts: list[Result], seconds: list[Result]
) -> list[Pair]:
    """In each column, the latest two results that met the same episodes."""
    pairs: dict[Column, Pair] = {}
    rivals = grouped(seconds, lambda result: result.column)
    for first in firsts:
        for second in rivals.get(first.column, []):
            if first.column not in pairs and len(found := _differences(connection, first, second)):
                pairs[first.column] = Pair(first, second, found)
    datasets = [column.dataset for column in pairs]
    return [pairs[column] for column in sorted_columns(pairs, datasets)]


def _differences(connection: DuckDBPyConnection, first: Result, second: Result) -> np.ndarray:
    rows = connection.execute(
        """
        SELECT list(a.accuracy - b.accuracy ORDER BY episode)
        FROM results AS a
        JOIN results AS b USING (dataset_fingerprint, holdout, seed, episodes_hash, episode)
        WHERE a.group_id = ? AND b.group_id = ?
        GROUP BY seed ORDER BY seed
        """,
        [first.group_id, second.group_id],
    ).fetchall()
    return np.array([differences for (differences,) in rows])


def _record(pair: Pair, estimate: Estimate | None, corrected: float | None) -> dict[str, Any]:
    differences = pair.differences
    return {
        "first": pair.first.label,
        "second": pair.second.label,
        **pair.first.column._asdict(),
        "seeds": len(differences),
        "episodes": differences.shape[1],
        "unit": "seed" if len(differences) > 1 else "episode",
        "difference": percent(float(differences.mean())),
        "low": percent(estimate.low) if estimate else None,
        "high": percent(estimate.high) if estimate else None,
        "won": percent(float((differences > 0).mean())),
        "tied": percent(float((differences == 0).mean())),
        "p_value": estimate.p_value if estimate else None,
        "p_holm": corrected,
        "generated": pair.first.generated,
    }


def _row(record: dict[str, Any]) -> Row:
    p_value = record["p_holm"]
    return plain_row(
        Column(*(record[name] for name in Column._fields)).setting,
        str(record["seeds"]),
        f"{record['difference']:+.2f}",
        DASH if p_value is None else "[{low:+.2f}, {high:+.2f}]".format(**record),
        f"{record['won']:.0f}%",
        f"{record['tied']:.0f}%",
        DASH if p_value is None else "<0.001" if p_value < 0.001 else f"{p_value:.3f}",
    )


def _notes(pairs: list[Pair], unpaired: set[Column]) -> list[str]:
    sides = [result for pair in pairs for result in (pair.first, pair.second)]
    notes = [
        "Differences are in points of accuracy, on the same test episodes. The interval and p come "
        "from a paired t-test with the seed as the unit. p has Holm's correction across all cells; "
        f"the intervals have none. Won is the share of episodes where {sides[0].label} did better."
    ]
    if any(len(pair.differences) == 1 for pair in pairs):
        notes.append(
            "With one seed, the interval and p cover episodes only, and say nothing of how "
            "results vary from one training to the next."
        )
    if unpaired:
        cells = "; ".join(f"{column.dataset} {column.setting}" for column in sorted(unpaired))
        notes.append(f"Left out, because the two met different episodes or splits: {cells}.")
    changed = (
        f"{r.label} has {spell_values(r.changed_params)}." for r in sides if r.changed_params
    )
    transductive = (f"{r.label} is transductive." for r in sides if r.transductive)
    return [*notes, *dict.fromkeys(changed), *dict.fromkeys(transductive), *dataset_notes(sides)]
