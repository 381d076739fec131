"""Features in a file of their own."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd
from scipy import sparse

from fsbench.data.readers.columns import NODE_HEADINGS, Columns, spellings
from fsbench.data.readers.common import listed
from fsbench.data.readers.feature_columns import feature_matrix, is_a_numbering
from fsbench.data.readers.nodes import Nodes
from fsbench.data.readers.sheet import UNHEADED, Sheet, counts_rows
from fsbench.data.readers.tables import TextFile, simplified


def feature_sheet(file: TextFile, columns: Columns, node_count: int) -> Sheet:
    """It has the role `id` if a heading says so."""
    usual = NODE_HEADINGS["id"]
    if sheet := file.with_header({"id": [*spellings({"id": usual}, columns)["id"], *usual]}):
        return sheet
    sheet, (_, first) = file.without_header([0]), next(file.rows(), (1, []))
    # The first cell of a row of data may be an id, and the others may have decimal commas.
    numbers = pd.to_numeric(pd.Series([cell.replace(",", ".") for cell in first]), errors="coerce")
    has_words = numbers[1:].isna().all() if len(first) > 1 else numbers.isna().any()
    # Without headings, pandas numbers the columns.
    is_numbered = counts_rows([*filter(None, first)]) and len(sheet.cells) == node_count + 1
    return file.under_first_row() if has_words or is_numbered else sheet


def with_table(nodes: Nodes, sheet: Sheet, ignored: Collection[str]) -> Nodes:
    if "id" not in sheet.roles and not sheet.cells.empty:
        sheet = _with_ids(sheet, nodes)
    notes, label = sheet.notes, simplified(str(nodes.sheet.roles["label"]))
    if nodes.sheet.has_header and not label.isdigit():
        twins = [name for name in sheet.headings if simplified(name) == label]
        notes += listed(f"Columns of {sheet.file} that repeat the labels, and are not used", twins)
        ignored = [*ignored, *twins]
    if "id" in sheet.roles:
        rows = nodes.rows_by_id(sheet, sheet.roles["id"])
        sheet = replace(sheet, cells=sheet.cells.iloc[rows])
    else:
        notes += nodes.check_rows_in_order(sheet.name, len(sheet.cells))
    features, more = feature_matrix(sheet, [c for c in sheet.others if c not in ignored])
    return nodes.with_features(features, *notes, *more)


def _with_ids(sheet: Sheet, nodes: Nodes) -> Sheet:
    """If its first column has them, though no heading says so."""
    first, notes = sheet.cells.columns[0], sheet.notes
    values = sheet.text(first)
    if len(values) == len(nodes) + 1 and set(values[1:]) == set(nodes.ids):  # as word2vec has it
        notes += (f"Row {values.index[0]} of {sheet.file} is skipped as a header.",)
        sheet, values = replace(sheet, cells=sheet.cells[1:]), values[1:]
    if first == UNHEADED:
        has_ids = not counts_rows(values)
    else:
        numbers = pd.to_numeric(values, errors="coerce")
        has_ids = set(values) == set(nodes.ids) or is_a_numbering(numbers)
    if not has_ids:
        return sheet
    note = f"The first column of {sheet.file} is read as the ids."
    return replace(sheet, roles={"id": first}, notes=(*notes, note))


def with_matrix(nodes: Nodes, matrix: sparse.csr_array, name: str) -> Nodes:
    return nodes.with_features(matrix, *nodes.check_rows_in_order(name, matrix.shape[0]))
