"""TEG's Table 5: zeros among the structural features, with virtual anchors and without."""

from statistics import median
from typing import Any

from duckdb import DuckDBPyConnection

from fsbench.data.catalogue import CATALOGUE
from fsbench.report.layout import DASH, Block, Request, Table, counted, plain_row
from fsbench.report.measurements import Measured, read_measurements
from fsbench.report.results import grouped
from fsbench.store.published import ANCHOR_ZEROS

KINDS = {"virtual": "With virtual anchors", "real": "Without"}
COLUMNS = [("", "Nodes"), *((kind, what) for kind in KINDS.values() for what in ("Zeros", "Ratio"))]


def anchors_table(
    connection: DuckDBPyConnection, request: Request, suite: str, *, title: str
) -> Table | None:
    measured = grouped(read_measurements(connection, suite, "anchors"), lambda m: m.dataset)
    published = ANCHOR_ZEROS if request.published else {}
    rows = []
    records: list[dict[str, Any]] = []
    for dataset in filter(request.only.keeps_dataset, dict.fromkeys([*published, *measured])):
        if dataset in measured:
            by_kind = grouped(measured[dataset], lambda m: m.params["anchors"])
            found = {kind: _record(kind, figures) for kind, figures in by_kind.items()}
            records += found.values()
            texts = [text for kind in KINDS for text in _texts(found.get(kind))]
            ranges = [text for kind in KINDS for text in _range(found.get(kind))]
            name = measured[dataset][0].dataset_title
            rows.append(plain_row(name, f"{records[-1]['nodes']:,}", *texts))
            if any(ranges):
                rows.append(plain_row("range", "", *ranges, minor=True))
        else:
            rows.append(plain_row(CATALOGUE[dataset].title, *[DASH] * len(COLUMNS)))
        if dataset in published:
            rows.append(plain_row("published", *published[dataset], minor=True))
    notes = [
        "Zero entries in the nodes × 16 matrix of structural features, where a node cannot reach "
        "an anchor. Without virtual anchors, 16 real nodes are drawn instead."
    ]
    if records:
        seeds = counted(max(record["seeds"] for record in records), "seed")
        notes.append(
            f"Each count is the median over {seeds}, since a rare draw strands an anchor in a "
            "small component and so adds a column of zeros."
        )
    if published:
        notes.append("Published figures are single draws, from the slides of Kim et al., KDD 2023.")
    return Table(title, [Block(COLUMNS, [rows], "Dataset")], notes, records) if rows else None


def _record(kind: str, figures: list[Measured]) -> dict[str, Any]:
    counts = {figure.setting["count"]: figure.values for figure in figures}
    zeros = counts["zeros"]
    return {
        "dataset": figures[0].dataset,
        "anchors": kind,
        "nodes": int(counts["nodes"][0]),
        "zeros": median(zeros),
        "fewest": min(zeros),
        "most": max(zeros),
        "ratio": median(zeros) / counts["entries"][0],
        "seeds": len(zeros),
    }


def _texts(record: dict[str, Any] | None) -> tuple[str, str]:
    if record is None:
        return DASH, DASH
    return f"{record['zeros']:,.0f}", f"{record['ratio']:.3f}"


def _range(record: dict[str, Any] | None) -> tuple[str, str]:
    if record is None or record["seeds"] == 1:
        return "", ""
    return "{fewest:,.0f}–{most:,.0f}".format(**record), ""
