"""TUDataset's layout, in a folder or a zip. A zip is read in place, and never unpacked."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from fsbench.data.graphs import GraphSet
from fsbench.data.limits import check_limits
from fsbench.data.readers.common import check_unpacked_size, listed, noted, reading, unused_files
from fsbench.data.readers.rows import read_rows
from fsbench.data.readers.sheet import Sheet

Files = Mapping[str, Callable[[], bytes]]
USED_PARTS = "A", "graph_indicator", "graph_labels", "node_labels", "node_attributes"
UNUSED_PARTS = "edge_labels", "edge_attributes", "graph_attributes"
RUN_ON = "Node numbers must run on from graph to graph, and not start again in each"


def read_tu(path: Path) -> tuple[GraphSet, np.ndarray]:
    """The graphs and their labels, as text."""
    with reading(path, "a TU dataset"):
        if path.is_dir():
            files = [file for pattern in ("*.txt", "*/*.txt") for file in path.glob(pattern)]
            check_limits(bytes=sum(file.stat().st_size for file in files))
            return _parse({str(file): file.read_bytes for file in files})
        with ZipFile(path) as archive:
            check_unpacked_size(archive)
            return _parse(
                {f"{path}/{name}": partial(archive.read, name) for name in archive.namelist()}
            )


def _parse(files: Files) -> tuple[GraphSet, np.ndarray]:
    label_table = _required(files, "graph_labels")
    labels = label_table.text(0)
    indicator = _required(files, "graph_indicator")
    graph_of_node = _positions(indicator, 0, len(labels), "graph")
    edges = _required(files, "A")
    sources, targets = (_positions(edges, end, len(graph_of_node), "node") for end in (0, 1))
    crosses = graph_of_node[sources] != graph_of_node[targets]
    edges.refuse(crosses, 1, f"is in another graph than the edge's other end. {RUN_ON}")
    sizes = np.bincount(graph_of_node, minlength=len(labels))
    if not sizes.all():
        raise ValueError(f"graph {sizes.argmin() + 1} has a label but no nodes")

    notes = [
        note
        for sheet, used in ((label_table, 1), (edges, 2))
        for note in listed(
            f"Columns of {sheet.file} that are not used", range(used + 1, sheet.cells.shape[1] + 1)
        )
    ]
    if 2 * (bare := len(sizes) - len(set(graph_of_node[sources]))) > len(sizes):
        message = f"{bare:,} of the {len(sizes):,} graphs have no edges. {RUN_ON}"
        if len(sources) >= len(sizes) and max(sources.max(), targets.max()) < sizes.max():
            raise ValueError(message)
        notes.append(f"{message}.")

    tags, attributes = np.zeros(len(graph_of_node), int), np.empty((len(graph_of_node), 0))
    if table := _per_node(files, "node_labels", len(tags)):
        tags = table.cells.groupby(list(table.cells), dropna=False).ngroup().to_numpy()
        if (width := table.cells.shape[1]) > 1:
            notes.append(
                f"The {width} columns of node labels are joined into {tags.max() + 1:,} tags."
            )
    if table := _per_node(files, "node_attributes", len(tags)):
        attributes = table.numbers(list(table.cells))

    order = np.argsort(graph_of_node, kind="stable")
    place, offsets = np.argsort(order), np.concatenate([[0], sizes.cumsum()])
    graphs = GraphSet.from_edges(
        place[sources], place[targets], offsets, tags[order], attributes[order]
    )
    unused = [part for part in UNUSED_PARTS if _find(files, part)]
    notes += (f"The {part.replace('_', ' ')} are not used." for part in unused)
    known = {_find(files, part) for part in (*USED_PARTS, *UNUSED_PARTS)}
    notes += unused_files(Path(name) for name in files if name not in known)
    return noted(graphs, *notes), labels.to_numpy(str)


def _find(files: Files, part: str) -> str | None:
    found = [
        name
        for name in files
        # macOS adds a hidden twin of each file to its zips.
        if name.lower().endswith(f"_{part.lower()}.txt") and not Path(name).name.startswith(".")
    ]
    if len(found) > 1:
        raise ValueError(f"it holds more than one dataset: {', '.join(found)}")
    return found[0] if found else None


def _table(files: Files, part: str) -> Sheet | None:
    name = _find(files, part)
    return read_rows(name, files[name]().decode("utf-8-sig"), ",") if name else None


def _required(files: Files, part: str) -> Sheet:
    if table := _table(files, part):
        return table
    raise ValueError(f"it has no file whose name ends in _{part}.txt")


def _per_node(files: Files, part: str, nodes: int) -> Sheet | None:
    table = _table(files, part)
    if table and len(table.cells) != nodes:
        raise ValueError(f"{table.name} has {len(table.cells):,} rows, for {nodes:,} nodes")
    return table


def _positions(table: Sheet, column: int, count: int, kind: str) -> np.ndarray:
    """The files count from 1."""
    numbers = table.numbers([column])[:, 0]
    wrong = (numbers < 1) | (numbers > count) | (numbers % 1 != 0)
    table.refuse(wrong, column, f"is not a {kind} from 1 to {count:,}")
    return numbers.astype(np.int64) - 1
