"""A graph from a table of nodes, a file of edges, and perhaps one of features."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fsbench.data.limits import check_limits
from fsbench.data.readers import edge_layouts
from fsbench.data.readers.columns import Columns
from fsbench.data.readers.common import Edges, reading
from fsbench.data.readers.edge_pairs import from_pairs
from fsbench.data.readers.feature_file import feature_sheet, with_matrix, with_table
from fsbench.data.readers.matrices import read_matrix_or_text
from fsbench.data.readers.node_table import node_sheet
from fsbench.data.readers.nodes import Nodes, TableGraph
from fsbench.data.readers.sheet import Sheet
from fsbench.data.readers.tables import TextFile
from fsbench.errors import UserError
from fsbench.names import resolve_all

READERS = {
    "adjacency-list": edge_layouts.from_adjacency_list,
    "rows": edge_layouts.from_rows,
    "matrix": edge_layouts.from_matrix,
}
NUMBERED = 'columns = { id = "0", label = "1" }'
EDGE_LAYOUTS = "pairs", *READERS


class TableKeys(NamedTuple):
    """What the suite says about the files."""

    columns: Columns
    ignore: Sequence[str]
    text: Sequence[str] | str
    encoding: str = "utf-8"
    edge_layout: str | None = None


def read_csv_graph(
    nodes_path: Path, edges_path: Path, features_path: Path | None, keys: TableKeys
) -> TableGraph:
    nodes = _read_nodes(nodes_path, features_path, keys)
    with reading(edges_path, "a table of edges"):
        edges = _read_edges(edges_path, nodes, keys)
        check_limits(edges=len(edges.sources))
    notes = _alignment_notes(nodes, edges, is_stated="label" in keys.columns)
    with reading(features_path or nodes_path, "the nodes' features"):
        return nodes.graph(edges._replace(notes=edges.notes + notes))


def _read_nodes(path: Path, features_path: Path | None, keys: TableKeys) -> Nodes:
    with reading(path, "a table of nodes"):
        sheet, features = node_sheet(path, keys.columns, keys.encoding), None
    if features_path:
        with reading(features_path, "features"):
            features = read_matrix_or_text(features_path, keys.encoding)
            if isinstance(features, TextFile):
                features = feature_sheet(features, keys.columns, len(sheet.cells))
    headings = sheet.headings + (features.headings if isinstance(features, Sheet) else [])
    ignored = resolve_all(keys.ignore, headings, "column to ignore")
    with reading(path, "a table of nodes"):
        nodes = Nodes.of(sheet, ignored, keys.text)
    if features is None:
        return nodes
    with reading(features_path, "features"):
        if isinstance(features, Sheet):
            return with_table(nodes, features, ignored)
        return with_matrix(nodes, features, str(features_path))


def _read_edges(path: Path, nodes: Nodes, keys: TableKeys) -> Edges:
    file = read_matrix_or_text(path, keys.encoding)
    if not isinstance(file, TextFile):
        return edge_layouts.from_saved_array(file, str(path), nodes, keys.edge_layout)
    if keys.edge_layout in READERS:
        return READERS[keys.edge_layout](file, nodes)
    return from_pairs(file, nodes, keys.columns, is_stated=keys.edge_layout == "pairs")


def _alignment_notes(nodes: Nodes, edges: Edges, is_stated: bool) -> tuple[str, ...]:
    """A heading that is taken for a label, or edges that count from 1, shift every label by one."""
    sheet, labels = nodes.sheet, nodes.labels
    if not len(edges.sources):
        return ()
    degrees = np.bincount(np.concatenate([edges.sources, edges.targets]), minlength=len(nodes))
    has_ids = "id" in sheet.roles
    if not sheet.has_header and not is_stated:
        first = f"'{labels[0]}', in row {sheet.cells.index[0]} of {sheet.name}"
        advice = f'If it is a heading, say so with columns = {{ label = "{labels[0]}" }}'
        is_alone = (labels == labels[0]).sum() == 1 and 2 * len(set(labels)) <= len(labels)
        if is_alone and not has_ids and not degrees[-1]:
            raise UserError(
                f"{first}, is the label of no other node, and the last node has no edges. "
                f"{advice}. If it is a label, say columns = {{ label = 1 }}."
            )
        # pandas heads a column without a name 0.
        if has_ids and (nodes.ids[0], labels[0]) == ("0", "1") and not degrees[0]:
            return (f"{first}, is read as a label. If the row is a header, say {NUMBERED}.",)
        may_be_pandas = not has_ids and labels[0] == "0" and not degrees[-1]
        if may_be_pandas or (is_alone and not (has_ids and degrees[0])):
            return (f"{first}, is read as a label. {advice}.",)
    if not has_ids and not degrees[0]:
        return (
            f"Node 0, the first of {sheet.file}, has no edges. If the edges count from 1, put an "
            "id before each label.",
        )
    return ()
