"""FAITH's Table 2: the datasets' statistics, with a block for the node datasets."""

import logging
from collections.abc import Iterator
from typing import Any

from duckdb import DuckDBPyConnection

from fsbench.data.catalogue import CATALOGUE
from fsbench.data.statistics import dataset_statistics
from fsbench.errors import DataError
from fsbench.report.filters import Filter
from fsbench.report.layout import DASH, Block, Request, Row, Table, plain_row
from fsbench.report.results import dataset_heading
from fsbench.store.published import DATASET_STATISTICS
from fsbench.store.query import fetch_dicts

log = logging.getLogger(__name__)

GRAPH_COLUMNS = "Test/training classes", "Graphs", "Mean nodes", "Mean edges"
NODE_COLUMNS = "Train/val/test classes", "Nodes", "Edges", "Features"


def datasets_table(connection: DuckDBPyConnection, request: Request, *, title: str) -> Table | None:
    records = _records(connection, request.only)
    graph_rows = list(_graph_rows(records, request))
    node_rows = [
        plain_row(
            _title(record),
            "{train_classes}/{validation_classes}/{test_classes}".format(**record),
            *(f"{record[count]:,}" for count in ("nodes", "edges", "features")),
        )
        for record in records.values()
        if record["task"] == "node"
    ]
    blocks = [
        Block([(name,) for name in columns], [rows], "Dataset")
        for columns, rows in ((GRAPH_COLUMNS, graph_rows), (NODE_COLUMNS, node_rows))
        if rows
    ]
    notes = ["Counted in the files. Edges are undirected, without self-loops or repeats."]
    if request.published:
        notes.append("Published figures are FAITH's. The files that it cites give other values.")
    return Table(title, blocks, notes, list(records.values())) if blocks else None


def _records(connection: DuckDBPyConnection, only: Filter) -> dict[str, dict[str, Any]]:
    """The datasets that suites have loaded, and the built-in ones that are on disk."""
    sql = """
        SELECT * EXCLUDE (loaded_at, sequence) FROM datasets LEFT JOIN (
            SELECT dataset, dataset_fingerprint, max(cell.sequence) AS sequence
            FROM suite_cells AS cell JOIN suite_origins USING (suite)
            WHERE NOT imported GROUP BY ALL
        ) USING (dataset, dataset_fingerprint)
        WHERE test_classes > 0 ORDER BY sequence NULLS FIRST, loaded_at"""
    records = {row["dataset"]: row for row in fetch_dicts(connection, sql)}
    for name, source in CATALOGUE.items():
        if name not in records and only.keeps_dataset(name) and source.files and source.on_disk:
            try:
                records[name] = vars(dataset_statistics(source, source.load()))
            except DataError as error:
                log.warning(error)
    names = filter(only.keeps_dataset, [*CATALOGUE, *records])
    return {name: records[name] for name in names if name in records}


def _graph_rows(records: dict[str, dict[str, Any]], request: Request) -> Iterator[Row]:
    for name in dict.fromkeys([*DATASET_STATISTICS, *records]):
        beside = (
            request.published and name in DATASET_STATISTICS and request.only.keeps_dataset(name)
        )
        if (record := records.get(name)) and record["task"] == "graph":
            classes, graphs = "{test_classes}/{train_classes}".format(**record), record["graphs"]
            means = (f"{record[count] / graphs:.2f}" for count in ("nodes", "edges"))
            yield plain_row(_title(record), classes, f"{graphs:,}", *means)
        elif beside:
            yield plain_row(CATALOGUE[name].title, *[DASH] * len(GRAPH_COLUMNS))
        if beside:
            yield plain_row("published", *DATASET_STATISTICS[name], minor=True)


def _title(record: dict[str, Any]) -> str:
    return dataset_heading(record["title"], record["generated"])
