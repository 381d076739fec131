"""The paired difference between two rows, in every cell that both have."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
from duckdb import DuckDBPyConnection

from fsbench.errors import UserError
from fsbench.names import resolve, spell_values
from fsbench.report.cells import read_results
from fsbench.report.columns import Column
from fsbench.report.layout import DASH, Block, Row, Table, percent, plain_row
from fsbench.report.mixing import Mixing
from fsbench.report.pairing import Pair, differences
from fsbench.report.results import (
    Result,
    grouped,
    in_column_order,
    sorted_columns,
)
from fsbench.report.selection import SELECTED
from fsbench.report.statistics import Estimate, holm, paired_estimate
from fsbench.report.suites import find_suite, suite_name
from fsbench.report.tables.notes import dataset_notes
from fsbench.store.origins import read_origins

COLUMNS = "Seeds", "Difference", "95% interval", "Won", "Tied", "p"


class Found(NamedTuple):
    suite: str
    result: Result


def comparison_table(
    connection: DuckDBPyConnection,
    first: str,
    second: str,
    suite: str | None = None,
    select: bool = False,
) -> Table:
    results = _finished(connection, suite, {first.casefold(), second.casefold()} if select else ())
    if not results:
        raise UserError("There are no results to compare yet. To get some: fsbench run quickstart")
    first, second = (_label(name, results) for name in (first, second))
    if first == second:
        raise UserError(f"Both names are {first}. Name two different methods.")
    pairs = _pairs(connection, results[first], results[second])
    if not pairs:
        raise UserError(
            f"{first} and {second} have met no test episodes in common. Run both in one suite, so "
            "that they share a dataset, way, shot, query, episode count and seed."
        )
    estimates = [paired_estimate(pair.units) for pair in pairs]
    corrected = iter(holm([estimate.p_value for estimate in estimates if estimate]))
    records = [
        _record(pair, estimate, next(corrected) if estimate else None)
        for pair, estimate in zip(pairs, estimates, strict=True)
    ]
    titles = {pair.first.column.dataset: pair.first.dataset_title for pair in pairs}
    cells = zip((pair.first.column for pair in pairs), records, strict=True)
    groups = grouped(cells, lambda cell: (cell[0].dataset, ", ".join(cell[0].departures)))
    blocks = [
        Block(
            [(training, name) if training else (name,) for name in COLUMNS],
            [[_row(*cell) for cell in group]],
            titles[dataset],
        )
        for (dataset, training), group in groups.items()
    ]
    firsts, seconds = ({found.result.column for found in results[name]} for name in (first, second))
    unpaired = (firsts & seconds) - {pair.first.column for pair in pairs}
    with_second = {found.suite for found in results[second]}
    notes = [
        _suites_note(pairs, [one.suite for one in results[first] if one.suite in with_second]),
        *_outdated_notes(pairs, results),
        *_notes(pairs, unpaired),
        *([SELECTED] if select else []),
    ]
    return Table(f"{first} minus {second}", blocks, notes, records)


def _finished(
    connection: DuckDBPyConnection, typed: str | None, to_select: Collection[str]
) -> dict[str, list[Found]]:
    """By label, those of the latest suite first. The entries `to_select` give their best rows."""
    found = []
    for origin in [find_suite(connection, typed)] if typed else read_origins(connection):
        results = [r for r in read_results(connection, origin.suite, to_select) if r.runs]
        name = suite_name(connection, origin.suite)
        found += [Found(name, result) for result in in_column_order(results)]
    return grouped(found, lambda one: one.result.label)


def _label(typed: str, results: dict[str, list[Found]]) -> str:
    labels = {label.casefold() for label in results}
    sweep = [
        label
        for label, (one, *_) in results.items()
        if one.result.entry.casefold() == typed.casefold()
    ]
    if sweep and typed.casefold() not in labels:
        raise UserError(
            f"{typed} is a sweep. Add --select validation, or name a row, as in '{sweep[0]}'."
        )
    return resolve(typed, results, "method with results")


def _pairs(connection: DuckDBPyConnection, firsts: list[Found], seconds: list[Found]) -> list[Pair]:
    """In each column, the latest two results that met the same episodes."""
    pairs: dict[Column, Pair] = {}
    rivals = grouped(seconds, lambda one: one.result.column)
    for suite, first in firsts:
        for other_suite, second in rivals.get(first.column, []):
            if first.column not in pairs and (found := differences(connection, first, second)):
                pairs[first.column] = Pair(first, second, found, (suite, other_suite))
    datasets = [column.dataset for column in pairs]
    return [pairs[column] for column in sorted_columns(pairs, datasets)]


def _record(pair: Pair, estimate: Estimate | None, corrected: float | None) -> dict[str, Any]:
    gains = np.concatenate(pair.by_split)
    return {
        "first": pair.first.label,
        "second": pair.second.label,
        **pair.first.column.plain_fields,
        "seeds": min(map(len, pair.by_split)),
        "episodes": gains.shape[1],
        "unit": pair.unit,
        "difference": percent(float(pair.units.mean())),
        "low": percent(estimate.low) if estimate else None,
        "high": percent(estimate.high) if estimate else None,
        "won": percent(float((gains > 0).mean())),
        "tied": percent(float((gains == 0).mean())),
        "p_value": estimate.p_value if estimate else None,
        "p_holm": corrected,
        "generated": pair.first.generated,
        "first_suite": pair.suites[0],
        "second_suite": pair.suites[1],
        "splits": len(pair.by_split),
        **pair.first.column.condition_fields,
        "unverified": pair.first.is_unverified or pair.second.is_unverified,
    }


def _row(column: Column, record: dict[str, Any]) -> Row:
    p_value = record["p_holm"]
    return plain_row(
        column.test,
        ("{seeds} × {splits} splits" if record["splits"] > 1 else "{seeds}").format(**record),
        f"{record['difference']:+.2f}",
        DASH if p_value is None else "[{low:+.2f}, {high:+.2f}]".format(**record),
        f"{record['won']:.0f}%",
        f"{record['tied']:.0f}%",
        DASH if p_value is None else "<0.001" if p_value < 0.001 else f"{p_value:.3f}",
    )


def _suites_note(pairs: list[Pair], available: list[str]) -> str:
    firsts, seconds = (", ".join(dict.fromkeys(p.suites[side] for p in pairs)) for side in (0, 1))
    first, second = pairs[0].first.label, pairs[0].second.label
    note = f"From the suite {firsts}."
    if firsts != seconds:
        note = f"{first} is from the suite {firsts}, and {second} from {seconds}."
    used = {suite for pair in pairs for suite in pair.suites}
    if others := dict.fromkeys(suite for suite in available if suite not in used):
        note += f" --suite can name another: {', '.join(others)}."
    return note


def _outdated_notes(pairs: list[Pair], results: dict[str, list[Found]]) -> Iterator[str]:
    sides = (result for pair in pairs for result in (pair.first, pair.second))
    for label, used in grouped(sides, lambda result: result.label).items():
        suite, latest = results[label][0]
        if all(result.method_version != latest.method_version for result in used):
            yield (
                f"The latest runs of {label}, in {suite}, are of another version than these, and "
                "met other episodes."
            )


def _notes(pairs: list[Pair], unpaired: set[Column]) -> list[str]:
    sides = [result for pair in pairs for result in (pair.first, pair.second)]
    units = {pair.unit for pair in pairs}
    unit = "the seed as the unit"
    if "split" in units:
        unit = (
            "the class split as the unit"
            if len(units) == 1
            else f"{unit}, or the class split where there are several"
        )
    notes = [
        "Differences are in points of accuracy, on the same test episodes. The interval and p come "
        f"from a paired t-test with {unit}. p has Holm's correction across all cells; "
        f"the intervals have none. Won is the share of episodes where {sides[0].label} did better."
    ]
    if "episode" in units:
        notes.append(
            "With one seed, the interval and p cover episodes only, and say nothing of how "
            "results vary from one training to the next."
        )
    if unpaired:
        cells = "; ".join(f"{column.dataset} {column.setting}" for column in sorted(unpaired))
        notes.append(f"Left out, because the two met different episodes or splits: {cells}.")
    notes += Mixing(sides).notes(marked=False)
    notes += _parameter_notes(sides)
    transductive = (f"{r.label} is transductive." for r in sides if r.transductive)
    return [*notes, *dict.fromkeys(transductive), *dataset_notes(sides)]


def _parameter_notes(sides: list[Result]) -> Iterator[str]:
    """They may differ from cell to cell, by selection or by suite."""
    for label, row in grouped(sides, lambda result: result.label).items():
        groups = grouped(row, lambda result: spell_values(result.changed_params))
        for values, group in groups.items():
            cells = "; ".join(f"{r.column.dataset} {r.column.setting}" for r in group)
            if values:
                yield f"{label} has {values}" + (f" on {cells}." if len(groups) > 1 else ".")
