"""Finding the ids and the labels in a table of nodes."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from fsbench.data.readers.columns import (
    NODE_HEADINGS,
    Columns,
    by_number,
    check_named,
    first_row,
    spellings,
)
from fsbench.data.readers.rows import SPACE
from fsbench.data.readers.sheet import UNHEADED, Sheet, heading
from fsbench.data.readers.tables import TextFile, simplified
from fsbench.errors import UserError

NO_LABEL = re.compile(r"nan?|n/a|<na>|#n/a|none|null|unknown|unlabell?ed|missing|\?|-", re.I)
PANDAS_INDEX = re.compile(r"Unnamed: 0(\.\d+)*")  # what it calls one that it has read back
NAME_THEM = 'Say which columns they are, as in columns = { id = "paper", label = "topic" }'


def node_sheet(path: Path, columns: Columns, encoding: str) -> Sheet:
    """It has the role `label`, and `id` unless its rows are the nodes 0, 1, 2 and so on."""
    file = TextFile.read(path, encoding)
    sheet = by_number(file, NODE_HEADINGS, columns) or _with_header(file, columns)
    if sheet is None:
        check_named(file, NODE_HEADINGS, columns)
        sheet = _without_header(file)
    if sheet.cells.empty:
        raise UserError(f"{path} has no nodes.")
    if "label" not in sheet.roles:
        raise UserError("`columns` has a number for the ids. Give it one for the label too.")
    return _line_by_line(sheet, file) if sheet.cells.shape[1] == 1 else sheet


def _line_by_line(sheet: Sheet, file: TextFile) -> Sheet:
    """A row's place is its id, so every line counts. pandas writes no label as two quotes."""
    lines = pd.Series(file.text.split("\n")).str.strip()
    rows = sheet.cells.index.union(lines.index[lines == '""'] + 1)
    sheet = replace(sheet, cells=sheet.cells.reindex(rows))
    gaps = np.diff(rows, prepend=rows[0]) > 1
    gaps[0] = sheet.has_header and not lines[rows[0] - 2]
    fault = "follows an empty row, which may or may not be a node. Add ids"
    sheet.refuse(gaps, sheet.roles["label"], fault)
    return sheet


def looks_like_ids(values: pd.Series) -> bool:
    """Whether they all differ, and are text or whole numbers."""
    if not values.is_unique or len(values) < 10:
        return False
    if pd.api.types.is_numeric_dtype(values):
        return bool((values % 1 == 0).all())
    return bool(values.astype(str).str.fullmatch(r"[\w:/-]+").all())


def _with_header(file: TextFile, columns: Columns) -> Sheet | None:
    headings = spellings(NODE_HEADINGS, columns)
    if (sheet := file.with_header(headings)) or "id" in columns:
        return sheet
    # A label may be the word itself, further down or after an id.
    _, first = next(file.rows(), (1, []))
    if "label" not in columns and len(first) == 2 and first[0].isdigit():
        return None
    sheet = file.with_header({"label": headings["label"]}, first_row_only="label" not in columns)
    return sheet and _with_ids(sheet)


def _with_ids(sheet: Sheet) -> Sheet:
    """No column is headed as the ids are."""
    row_names = [c for c in sheet.others if c == UNHEADED or PANDAS_INDEX.fullmatch(str(c))]
    for column in sheet.others:
        if column not in row_names and looks_like_ids(sheet.cells[column]):
            raise UserError(
                f"{sheet.name} has no column headed id. If '{column}' holds the ids, say so with "
                f'columns = {{ id = "{column}" }}. Otherwise add such a column.'
            )
    if row_names:
        # Each time that pandas saves a table, it puts new row numbers in front.
        note = f"The ids are the row names of {sheet.file}, in column {heading(row_names[-1])}."
        return replace(
            sheet, roles={**sheet.roles, "id": row_names[-1]}, notes=(*sheet.notes, note)
        )
    note = f"{sheet.file} has no ids, so its rows are the nodes 0, 1, 2 and so on."
    return replace(sheet, notes=(*sheet.notes, note))


def _without_header(file: TextFile) -> Sheet:
    """A row is a label, or an id and a label, or has the layout of cora.content."""
    sheet = file.without_header([0, 1])
    if sheet.cells.empty:
        return sheet
    width, first = sheet.cells.shape[1], sheet.cells.iloc[0]
    if width == 2 and pd.isna(first[0]):  # as pandas saves a Series
        sheet = file.under_first_row()
        return replace(sheet, roles=dict(zip(NODE_HEADINGS, sheet.cells, strict=True)))

    is_number = pd.to_numeric(sheet.cells[0], errors="coerce").notna()
    # Any other first row could be a header that was not recognised, or a title.
    is_data = (
        is_number.iloc[0]
        or bool(NO_LABEL.fullmatch(str(first[0])))
        or (sheet.separator in (SPACE, "\t") and not is_number.any())
    )
    is_data &= not any(simplified(str(first[0])) in names for names in NODE_HEADINGS.values())
    if width <= 2 and is_data:
        return replace(sheet, roles={"label": 0} if width == 1 else {"id": 0, "label": 1})
    if width == 1:
        raise UserError(
            f"{file.name}, row {first.name}: '{first[0]}' is unlike the labels below it. If it is "
            f'their heading, say so with columns = {{ label = "{first[0]}" }}.'
        )
    words = [c for c in range(1, width) if pd.isna(pd.to_numeric(first[c], errors="coerce"))]
    if width > 2 and words in ([1], [width - 1]) and first.notna().all():
        return replace(sheet, roles={"id": 0, "label": words[0]})
    raise UserError(
        f"{file.name} has no headings such as id and label. {first_row(file)} {NAME_THEM}. If "
        "there is no header, give their numbers, as in { id = 1, label = 2 }."
    )
