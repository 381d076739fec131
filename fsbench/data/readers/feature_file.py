"""Features in a file of their own."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd
from scipy import sparse

from fsbench.data.readers.columns import NODE_HEADINGS, Columns, spellings
from fsbench.data.readers.feature_columns import feature_matrix
from fsbench.data.readers.nodes import Nodes
from fsbench.data.readers.sheet import UNHEADED, Sheet, counts_rows
from fsbench.data.readers.tables import TextFile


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
    notes = sheet.notes
    if "id" not in sheet.roles and not sheet.cells.empty:
        first = sheet.cells.columns[0]
        values = sheet.text(first)
        has_names = first == UNHEADED and not counts_rows(values)
        if has_names or (first != UNHEADED and set(values) == set(nodes.ids)):
            sheet = replace(sheet, roles={"id": first})
            notes += (f"The first column of {sheet.file} is read as the ids.",)
    if "id" in sheet.roles:
        rows = nodes.rows_by_id(sheet, sheet.roles["id"])
        sheet = replace(sheet, cells=sheet.cells.iloc[rows])
    else:
        notes += nodes.check_rows_in_order(sheet.name, len(sheet.cells))
    features, more = feature_matrix(sheet, [c for c in sheet.others if c not in ignored])
    return nodes.with_features(features, *notes, *more)


def with_matrix(nodes: Nodes, matrix: sparse.csr_array, name: str) -> Nodes:
    return nodes.with_features(matrix, *nodes.check_rows_in_order(name, matrix.shape[0]))
