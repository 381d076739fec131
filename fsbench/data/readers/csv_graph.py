"""A graph from a table of nodes and a table of edges, or from a label file and an edge list."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from fsbench.data.graphs import Graph
from fsbench.data.readers.common import natural_order, reading
from fsbench.data.readers.tables import SPACE, Sheet, read_table
from fsbench.errors import UserError
from fsbench.names import resolve_all

NODE_HEADINGS = {"id": ("id", "nodeid", "node", "name"), "label": ("label", "class", "category")}
EDGE_HEADINGS = {
    "source": ("source", "src", "from", "sourceid", "fromnodeid", "node1"),
    "target": ("target", "dst", "to", "targetid", "tonodeid", "node2"),
}


def read_csv_graph(
    nodes_path: Path,
    edges_path: Path,
    encoding: str,
    ignore: Sequence[str],
    text: Sequence[str] = (),
) -> tuple[Graph, np.ndarray, np.ndarray, list[str] | None]:
    """The graph, labels, ids and any texts, sorted by id so that the rows' order plays no part."""
    with reading(nodes_path, "a table of nodes"):
        nodes = _named_nodes(read_table(nodes_path, NODE_HEADINGS, encoding))
        ids = nodes.text("id")
        nodes.refuse(ids == "", "id", "is no id")
        nodes.refuse(ids.duplicated(), "id", "is the id of an earlier row too")
        if ids.iloc[-1].casefold() in ("total", "sum") and not nodes.text("label").iloc[-1]:
            nodes.refuse(ids == ids.iloc[-1], "id", "looks like a row of totals. Remove it")
        columns = [name for name in nodes.cells if name not in NODE_HEADINGS]
        ignored = resolve_all(ignore, columns, "column to ignore")
        written = resolve_all(text, [*columns, "id"], "text column")
        advice = ". If the column is no feature, list it in `ignore`, or in `text`"
        features = nodes.numbers([c for c in columns if c not in ignored + written], advice)
        order = natural_order(ids.to_numpy())
        parts = zip(*(nodes.text(column).to_numpy()[order] for column in written), strict=True)
        texts = [" ".join(" ".join(own).split()) for own in parts] or None
    with reading(edges_path, "a table of edges"):
        edges, index = read_table(edges_path, EDGE_HEADINGS, encoding), pd.Index(ids.iloc[order])
        ends = list(EDGE_HEADINGS) if "source" in edges.cells else [0, 1]
        hint = "" if "source" in edges.cells else ". A header needs the headings source and target"
        positions = []
        for end in ends:
            positions.append(index.get_indexer(edges.text(end)))
            edges.refuse(positions[-1] < 0, end, f"is not a node in {nodes_path.name}{hint}")
        graph = Graph.from_edges(positions[0], positions[1], features[order])
    if unused := [str(c + 1 if isinstance(c, int) else c) for c in edges.cells if c not in ends]:
        note = f"Columns of {edges_path.name} that are not used: {', '.join(unused)}."
        graph = replace(graph, notes=(*graph.notes, note))
    return graph, nodes.text("label").to_numpy()[order], index.to_numpy(), texts


def _named_nodes(table: Sheet) -> Sheet:
    """Without a header, a row is `id label`, or the label of the node that it counts from 0."""
    cells = table.cells
    if cells.empty:
        raise UserError(f"{table.name} has no nodes.")
    if "id" in cells:
        return table
    numbered = pd.to_numeric(cells[0], errors="coerce").notna()
    # Any other first row could be a header that was not recognised, or a title.
    plain = numbered.iloc[0] or (table.separator == SPACE and not numbered.any())
    heading = str(cells.iloc[0, 0]).casefold() in (*NODE_HEADINGS["id"], *NODE_HEADINGS["label"])
    if cells.shape[1] > 2 or heading or not plain:
        raise UserError(
            f"{table.name} needs a header with the headings id and label. Row {cells.index[0]} "
            f"starts with '{cells.iloc[0, 0]}'."
        )
    if cells.shape[1] == 2:
        return replace(table, cells=cells.set_axis(list(NODE_HEADINGS), axis=1))
    gaps = np.diff(cells.index, prepend=cells.index[0]) > 1
    table.refuse(gaps, 0, "follows an empty row, which may or may not be a node. Add ids")
    return replace(table, cells=pd.DataFrame({"id": range(len(cells)), "label": cells[0]}))
