"""Edges that are not a list of pairs."""

from itertools import islice
from pathlib import Path

import pandas as pd
from scipy import sparse

from fsbench.data.readers.common import Edges
from fsbench.data.readers.matrices import matrix_edges, shape
from fsbench.data.readers.nodes import Nodes
from fsbench.data.readers.sheet import UNHEADED, Sheet, counts_rows
from fsbench.data.readers.tables import TextFile
from fsbench.errors import UserError

ENDS = {"source": 0, "target": 1}


def from_adjacency_list(file: TextFile, nodes: Nodes) -> Edges:
    """A row is a node, and then its neighbours."""
    rows = {row: (node.removesuffix(":"), others) for row, (node, *others) in file.rows()}
    cells = pd.DataFrame(rows.values(), index=list(rows), columns=[0, 1], dtype=object)
    nodes.positions(Sheet(file.name, cells), 0)  # those without neighbours too
    return _from_pairs(Sheet(file.name, cells.explode(1).dropna(), roles=ENDS), file, nodes)


def from_rows(file: TextFile, nodes: Nodes) -> Edges:
    """One row has the sources and the other the targets, as torch-geometric's edge_index does."""
    if not (rows := two_rows(file)):
        raise UserError(f'{file.name} is not two rows of one length, as edge_layout = "rows" says.')
    cells = pd.DataFrame(dict(enumerate(rows)), index=range(1, len(rows[0]) + 1), dtype=object)
    return _from_pairs(Sheet(file.name, cells, roles=ENDS, unit="edge"), file, nodes)


def two_rows(file: TextFile) -> list[list[str]] | None:
    """If those are all that it has, besides pandas' numbers of rows and columns."""
    rows = [cells for _, cells in islice(file.rows(), 4)]
    if len(rows) == 3 and counts_rows([*filter(None, rows[0])]):
        rows = [cells[1:] if rows[0][0] == UNHEADED else cells for cells in rows[1:]]
    return rows if len(rows) == 2 and len(rows[0]) == len(rows[1]) else None


def from_matrix(file: TextFile, nodes: Nodes) -> Edges:
    """Its rows and columns may be headed by ids."""
    sheet = file.without_header([0])
    if len(sheet.cells) == len(nodes) + 1:
        sheet = file.under_first_row()
    columns = list(sheet.cells)
    row_names = sheet.text(columns.pop(0)) if len(columns) == len(nodes) + 1 else None
    if (len(sheet.cells), len(columns)) != (len(nodes), len(nodes)):
        raise UserError(
            f"{file.name} has {len(sheet.cells):,} rows and {len(columns):,} columns. A matrix "
            f"needs one of each for the {len(nodes):,} nodes of {nodes.sheet.file}."
        )
    matrix = sparse.csr_array(sheet.numbers(columns))
    axes = [] if row_names is None else [Sheet(file.name, row_names.to_frame(0))]
    # R heads unnamed columns V1, V2 and so on.
    if sheet.has_header and columns != [f"V{n + 1}" for n in range(len(columns))]:
        names = pd.DataFrame(columns, index=range(1, len(columns) + 1))
        axes.append(Sheet(file.name, names, unit="heading"))
    if all(counts_rows(axis.text(0)) for axis in axes):
        return from_array(matrix, file.name, nodes, sheet.notes)
    # One that only counts, and does not have the ids, is in the order of the other.
    named = [a for a in axes if not counts_rows(a.text(0)) or set(a.text(0)) == set(nodes.ids)]
    rows, across = (nodes.rows_by_id(axis, 0) for axis in (named[0], named[-1]))
    edges = matrix_edges(matrix[rows][:, across], sheet.file)
    return edges._replace(notes=(*sheet.notes, *edges.notes))


def from_array(
    matrix: sparse.csr_array, name: str, nodes: Nodes, notes: tuple[str, ...] = ()
) -> Edges:
    edges = matrix_edges(matrix, Path(name).name)
    notes += nodes.check_rows_in_order(name, matrix.shape[0])
    return edges._replace(notes=(*notes, *edges.notes))


def from_saved_array(
    matrix: sparse.csr_array, name: str, nodes: Nodes, layout: str | None
) -> Edges:
    """It is an adjacency matrix, unless the layout says that it holds ids."""
    pairs = matrix.T if layout == "rows" else matrix
    if layout in ("pairs", "rows") and pairs.shape[1] == 2:
        cells = pd.DataFrame(pairs.toarray(), index=range(1, pairs.shape[0] + 1))
        sheet = Sheet(name, cells, roles=ENDS, unit="edge")
        return Edges(nodes.positions(sheet, 0), nodes.positions(sheet, 1))
    if matrix.shape[0] != matrix.shape[1] and 2 in matrix.shape:
        fitting = "pairs" if matrix.shape[1] == 2 else "rows"
        raise UserError(f'{name} is {shape(matrix)}. Say edge_layout = "{fitting}".')
    return from_array(matrix, name, nodes)


def _from_pairs(sheet: Sheet, file: TextFile, nodes: Nodes) -> Edges:
    return Edges(nodes.positions(sheet, 0), nodes.positions(sheet, 1), file.comment_notes)
