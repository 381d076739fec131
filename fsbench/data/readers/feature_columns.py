"""Turning a table's other columns into features."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fsbench.data.readers.common import listed
from fsbench.data.readers.node_table import PANDAS_INDEX, looks_like_ids
from fsbench.data.readers.rows import SPACE, read_rows
from fsbench.data.readers.sheet import UNHEADED, Sheet, counts_rows, heading

MASK = re.compile(r"(train|val|valid|test)_mask", re.IGNORECASE)  # DGL's split of the nodes
NO_FEATURE = re.compile(
    r"label|class|categor|^target|split|fold|index$|(^|[\W_])id$", re.IGNORECASE
)
NUMBER = r"[-+−]?[\d.]+([eE][-+]?\d+)?"
# Two numbers with a bare comma are one with a decimal comma, and digits in threes are thousands.
VECTOR = re.compile(
    rf"[\[(].*[\])]|(?!-?[1-9]\d?\d?([, ]\d{{3}})+([.,]\d+)?$)"
    rf"({NUMBER}([\s,;]+{NUMBER}){{2,}}|{NUMBER}(,\s|[\s;])\s*{NUMBER}|-?\d+\.\d+,-?\d+\.\d+)",
    re.DOTALL,
)
ADVICE = ". If the column is no feature, list it in `ignore`, or in `text`"


def feature_matrix(sheet: Sheet, columns: Sequence[Hashable]) -> tuple[np.ndarray, tuple[str, ...]]:
    """[rows, features], and notes on the columns that are left out or doubtful."""
    cells = sheet.cells
    # Plain row numbers in front are not worth a word.
    columns = [c for c in columns if c != UNHEADED or not counts_rows(cells[c])]
    unused = [c for c in columns if _is_no_feature(c, cells[c])]
    used = [column for column in columns if column not in unused]
    advice = ADVICE if sheet.has_header else ""
    parts = [
        _vectors(sheet, c) if _holds_vectors(sheet, c) else sheet.numbers([c], advice) for c in used
    ]
    named = [c for c in used if isinstance(c, str)]
    doubtful = [c for c in named if NO_FEATURE.search(c) or is_a_numbering(cells[c])]
    notes = listed(f"Columns of {sheet.file} that are not used", map(heading, unused)) + listed(
        f"Columns of {sheet.file} that are features, but look like ids, labels or a split",
        doubtful,
        "If they are, list them in `ignore`.",
    )
    notes += listed(
        f"Columns of {sheet.file} that are read as one number with a decimal comma",
        (column for column in named if _may_be_pairs(column, cells[column])),
        "If a cell holds two numbers, put them in brackets.",
    )
    return np.hstack([np.empty((len(cells), 0)), *parts]), notes


def _is_no_feature(column: Hashable, values: pd.Series) -> bool:
    name = str(column)
    is_known = name == UNHEADED or PANDAS_INDEX.fullmatch(name) or MASK.fullmatch(name)
    return bool(is_known or values.isna().all())


def _may_be_pairs(column: str, values: pd.Series) -> bool:
    if pd.api.types.is_numeric_dtype(values):
        return False
    digits = r"-?\d+" if re.match("feat|emb|vec", column, re.IGNORECASE) else "[01]"
    return bool(values.astype(str).str.fullmatch(f"{digits},{digits}").all())


def is_a_numbering(values: pd.Series) -> bool:
    is_numeric = pd.api.types.is_numeric_dtype(values)
    return is_numeric and looks_like_ids(values) and counts_rows(values.sort_values())


def _holds_vectors(sheet: Sheet, column: Hashable) -> bool:
    values = sheet.cells[column]
    if not sheet.has_header or pd.api.types.is_numeric_dtype(values):
        return False
    return bool(VECTOR.fullmatch(str(values.iloc[0]).strip()))


def _vectors(sheet: Sheet, column: Hashable) -> np.ndarray:
    """Each cell holds a row of numbers, as DGL, Geom-GCN and pandas write them."""
    lines = [" ".join(text.strip("[]()").split()) for text in sheet.text(column)]
    sheet.refuse(np.array([not line for line in lines]), column, "holds no numbers")
    first = lines[0]
    separator = ";" if ";" in first else SPACE if re.search(r"[^,] [^,]", first) else ","
    table = read_rows(f"{sheet.name}, column '{column}'", "\n".join(lines), separator)
    sizes = table.cells.notna().sum(axis=1).to_numpy()
    sheet.refuse(sizes != sizes[0], column, f"does not hold {sizes[0]} numbers, as the first does")
    table = replace(table, cells=table.cells.set_axis(sheet.cells.index), unit=sheet.unit)
    return table.numbers(list(table.cells))
