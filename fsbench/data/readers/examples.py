"""A user's lists of a dataset's examples, with labels or without."""

import logging
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from fsbench.data.dataset import Dataset
from fsbench.data.readers.columns import NODE_HEADINGS
from fsbench.data.readers.common import natural_order, reading
from fsbench.data.readers.sheet import Sheet
from fsbench.data.readers.tables import Headings, read_table
from fsbench.errors import UserError

log = logging.getLogger(__name__)
ID = {"id": (*NODE_HEADINGS["id"], "example", "graph", "graphid")}


def read_support(
    path: Path, dataset: Dataset, encoding: str, no_labels: Collection[str]
) -> dict[str, list[str]]:
    """Each label's ids. The order of the rows plays no part."""
    with reading(path, "a table of labelled examples"):
        sheet, ids = _listed(path, ID | {"label": NODE_HEADINGS["label"]}, dataset, encoding)
        labels = sheet.text(sheet.roles["label"])
    is_none = labels.str.casefold().isin(["", *map(str.casefold, no_labels)])
    sheet.refuse(is_none, sheet.roles["label"], "is no label. Fill it in, or remove the row")
    is_other = labels != labels.groupby(ids).transform("first")
    sheet.refuse(is_other, sheet.roles["id"], "has another label in an earlier row")
    names = np.array(labels.unique(), object)
    if len(names) < 2:
        rows = f"rows {ids.index[0]} to {ids.index[-1]}" if len(ids) > 1 else f"row {ids.index[0]}"
        raise UserError(
            f"{path}, {rows}: the only label is '{names[0]}'. Give at least two classes."
        )
    members = ids.groupby(labels).unique()
    return {name: list(members[name]) for name in names[natural_order(names)]}


def read_examples(path: Path, dataset: Dataset, encoding: str) -> list[str]:
    with reading(path, "a list of ids"):
        return list(_listed(path, ID, dataset, encoding)[1])


def _listed(
    path: Path, headings: Headings, dataset: Dataset, encoding: str
) -> tuple[Sheet, pd.Series]:
    sheet, hint = read_table(path, headings, encoding), ""
    if sheet.cells.empty:
        raise UserError(f"{path} lists no examples.")
    if not sheet.roles:
        header = f"a header with {' and '.join(headings)}"
        if sheet.cells.shape[1] != len(headings):
            raise UserError(f"{path} needs {header}, or else just such columns.")
        sheet = replace(sheet, roles=dict(zip(headings, sheet.cells, strict=True)))
        hint = f". If this row is a title or a header, give the file {header}"
    ids = sheet.text(sheet.roles["id"])
    is_unknown = ~ids.isin(dataset.ids)
    known = f"which run from '{dataset.ids[0]}' to '{dataset.ids[-1]}'"
    hint = hint if is_unknown.iloc[0] else ""
    sheet.refuse(
        is_unknown, sheet.roles["id"], f"is not among the {dataset.task}s' ids, {known}{hint}"
    )
    for note in sheet.notes:
        log.warning(note)
    if not sheet.has_header and [*sheet.cells.iloc[0].astype(str)] in (["0"], ["0", "1"]):
        log.warning(
            f"Row {ids.index[0]} of {path} is read as an example. If it is the header that pandas "
            f"writes, put {' and '.join(headings)} in its place."
        )
    return sheet, ids
