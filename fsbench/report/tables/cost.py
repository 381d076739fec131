"""What each row of a suite costs in time, memory and weights."""

from typing import Any

from duckdb import DuckDBPyConnection

from fsbench.report.cells import read_results
from fsbench.report.layout import DASH, Block, Request, Row, Table, plain_row
from fsbench.report.mixing import Mixing
from fsbench.report.results import Result, grouped, in_column_order
from fsbench.report.tables.notes import dataset_notes, parameter_notes
from fsbench.store.query import fetch_dicts

# A run on restored weights repeats the time of a training that may have been elsewhere.
COSTS = """
    SELECT
        processor, if(processor NOTNULL, threads, NULL) AS threads, count(*) AS runs,
        avg(train_seconds) FILTER (processor NOTNULL AND NOT restored) AS train_seconds,
        avg(test_seconds) FILTER (processor NOTNULL) AS test_seconds,
        max(peak_memory) FILTER (NOT restored) / 1e6 AS peak_megabytes,
        max(weight_count) AS weights
    FROM runs WHERE status = 'done' AND group_id IN ? GROUP BY ALL ORDER BY ALL
"""
COLUMNS = {
    "train_seconds": ("Training, s", ",.1f"),
    "test_seconds": ("Test, s", ",.1f"),
    "peak_megabytes": ("Peak MB", ",.0f"),
    "weights": ("Weights", ","),
    "runs": ("Runs", ","),
}
MEANING = (
    "Times are the mean wall time of a run, on the processor that heads the block. Other work on "
    "the machine lengthens them. Peak memory is the worker's, or on a GPU that of its tensors."
)
UNKNOWN = "Runs whose processor was not recorded show no times. --rerun measures them again."
Cost = tuple[Result, dict[str, Any]]


def cost_table(
    connection: DuckDBPyConnection, request: Request, suite: str, *, title: str
) -> Table | None:
    results = read_results(connection, suite, request.select)
    results = in_column_order(r for r in results if r.runs and not r.is_unverified)
    costs = [(r, cost) for r in results for cost in fetch_dicts(connection, COSTS, r.group_ids)]
    if not costs:
        return None
    blocks = [
        Block([(*heading, name) for name, _ in COLUMNS.values()], [[*map(_row, group)]])
        for heading, group in grouped(costs, _heading).items()
    ]
    notes = [MEANING, *Mixing(results).notes(marked=False)]
    if not all(cost["processor"] for _, cost in costs):
        notes.append(UNKNOWN)
    records = [
        {
            "suite": suite,
            "label": r.label,
            **r.column.plain_fields,
            **cost,
            **r.column.condition_fields,
        }
        for r, cost in costs
    ]
    return Table(
        title, blocks, [*notes, *dataset_notes(results), *parameter_notes(results)], records
    )


def _heading(cost: Cost) -> tuple[str, str]:
    result, figures = cost
    processor, threads = figures["processor"] or "unknown processor", figures["threads"] or 1
    machine = f"{processor}, {threads} threads" if threads > 1 else processor
    return f"{result.dataset_heading}, {result.column.setting}", machine


def _row(cost: Cost) -> Row:
    result, figures = cost
    texts = (
        DASH if figures[key] is None else format(figures[key], style)
        for key, (_, style) in COLUMNS.items()
    )
    return plain_row(result.title, *texts)
