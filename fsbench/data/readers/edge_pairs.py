"""A list of edges, one pair a row. What looks like another layout is refused, or noted."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from fsbench.data.readers.columns import (
    EDGE_HEADINGS,
    Columns,
    by_number,
    check_named,
    first_row,
    spellings,
)
from fsbench.data.readers.common import Edges, listed
from fsbench.data.readers.edge_layouts import ENDS, two_rows
from fsbench.data.readers.nodes import Nodes
from fsbench.data.readers.sheet import UNHEADED, Sheet, counts_rows, heading
from fsbench.data.readers.tables import TextFile
from fsbench.errors import UserError

ATTRIBUTES = re.compile(
    r"[ \t,;|]\"?\{(['\"].*|)\}\"?[ \t,;]*$", re.MULTILINE
)  # as networkx writes them
PANDAS_HEADER = re.compile(r"0[,;\t]1\b")
NAME_THEM = (
    'say which columns hold the ends, as in columns = { source = "citing", target = "cited" }'
)


def from_pairs(file: TextFile, nodes: Nodes, columns: Columns, is_stated: bool) -> Edges:
    """`is_stated` is whether the suite says that they are pairs."""
    sheet = by_number(file, EDGE_HEADINGS, columns)
    sheet = sheet or file.with_header(spellings(EDGE_HEADINGS, columns))
    advice = ""
    if sheet is None:
        check_named(file, EDGE_HEADINGS, columns)
        sheet = _without_header(file, nodes, is_stated)
        advice = _advice(sheet, nodes)
    if sheet.roles.keys() != EDGE_HEADINGS.keys():
        raise UserError("`columns` needs a number for both source and target.")
    sources, targets = (nodes.positions(sheet, sheet.roles[end], advice) for end in EDGE_HEADINGS)
    unused = (heading(c) for c in sheet.others if c != UNHEADED and sheet.cells[c].notna().any())
    notes = listed(f"Columns of {sheet.file} that are not used", unused)
    return Edges(sources, targets, (*sheet.notes, *notes))


def _without_header(file: TextFile, nodes: Nodes, is_stated: bool) -> Sheet:
    notes: tuple[str, ...] = ()
    if "{" in file.text:
        if any(found[1] for found in ATTRIBUTES.finditer(file.text)):
            notes = (f"The edges' attributes in {Path(file.name).name} are not used.",)
        file = replace(file, text=ATTRIBUTES.sub("", file.text))
    if not is_stated and (rows := two_rows(file)) and len(rows[0]) > 3:
        raise _other_layout(file, "one row of sources and one of targets", "rows")
    sheet = replace(file.without_header([0, 1]), roles=ENDS)
    if sheet.cells.empty:
        return sheet
    if not is_stated:
        notes += _layout_notes(file, sheet, nodes)

    row, first = next(file.rows())
    # Beside row names, two columns are the ends, and so are the first that pandas has numbered.
    if first[0] == UNHEADED and (len(first) == 3 or (len(first) > 3 and counts_rows(first[1:]))):
        sheet = file.under_first_row()
        sheet = replace(sheet, roles=dict(zip(ENDS, first[1:], strict=False)))
    elif len(first) == 2 and all(map(_is_word, first)) and not any(map(_is_word, nodes.ids)):
        sheet = replace(sheet, cells=sheet.cells[1:])
        notes += (f"Row {row} of {sheet.file} is skipped as a header: {', '.join(first)}.",)
    elif PANDAS_HEADER.match(file.text) and counts_rows(first) and not is_stated:
        notes += (
            f"Row {row} of {sheet.file} is read as an edge from 0 to 1. If it is the header that "
            'pandas writes, say columns = { source = "0", target = "1" }, and else edge_layout = '
            '"pairs".',
        )
    return replace(sheet, notes=(*sheet.notes, *notes))


def _layout_notes(file: TextFile, sheet: Sheet, nodes: Nodes) -> tuple[str, ...]:
    (height, width), sizes = sheet.cells.shape, (len(nodes), len(nodes) + 1)
    if width <= 2 and sheet.cells.notna().all(axis=None):
        return ()
    if height in sizes and width in sizes and width > 4:
        raise _other_layout(file, "a matrix", "matrix")
    sources = sheet.text(0).str.removesuffix(":")
    if sources.nunique() < 0.9 * height or not sources.isin(nodes.ids).all():
        return ()
    if not all(sheet.text(column).isin([*nodes.ids, ""]).all() for column in sheet.others[:3]):
        return ()
    if sheet.cells.isna().any(axis=None) and (width > 3 or sheet.cells[1].isna().any()):
        raise _other_layout(file, "an adjacency list", "adjacency-list")
    if width < 3:
        return ()
    return (
        f"The further columns of {sheet.file} could be nodes too. If a row is a node and all its "
        'neighbours, say edge_layout = "adjacency-list". If the ends are in other columns, give '
        'their numbers in `columns`. Else say edge_layout = "pairs".',
    )


def _other_layout(file: TextFile, kind: str, layout: str) -> UserError:
    return UserError(
        f'{file.name} looks like {kind}. {first_row(file)} Say edge_layout = "{layout}", or '
        '"pairs" if each row is one edge.'
    )


def _advice(sheet: Sheet, nodes: Nodes) -> str:
    """For an end that is no node, if the file's shape suggests why."""
    if sheet.cells.empty or sheet.has_header or sheet.cells.shape[1] < 2:
        return ""
    first = sheet.cells.iloc[0]
    if any(
        pd.isna(cell) or (_is_word(cell) and cell.strip() not in nodes.ids) for cell in first[:2]
    ):
        return f". If this row is a header, {NAME_THEM}. If it is a title, start it with #"
    if sheet.cells.shape[1] > 2 and counts_rows(sheet.text(0)):
        return ". If the first column numbers the rows, say columns = { source = 2, target = 3 }"
    return ""


def _is_word(text: str) -> bool:
    return bool(re.search(r"[^\W\d_eE]", text))
