"""Parsing the rows of a table whose separator is known."""

import io
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fsbench.data.limits import check_limits
from fsbench.data.readers.sheet import Sheet
from fsbench.errors import UserError

SPACE = r"\s+"
THOUSANDS = re.compile(r"(?<=;)-?[1-9]\d{0,2}\.\d{3}(?=;|$)", re.MULTILINE)
DECIMAL_COMMA = re.compile(r'(^|;)[ "]*[-−+]?[\d.]+,\d[\deE+-]*[ "]*(;|$)', re.MULTILINE)


def read_rows(
    name: str, text: str, separator: str, *, skip: int = 0, text_columns: Sequence[int] = ()
) -> Sheet:
    """Numbered columns, without empty rows or trailing empty columns."""
    body = "\n".join(text.split("\n", skip)[skip:])
    if not body.strip():
        return Sheet(name, pd.DataFrame(columns=range(max(text_columns, default=1) + 1)), separator)
    bare = body if separator == SPACE else _without_quoted(name, body, separator, skip)
    if separator == ";" and DECIMAL_COMMA.search(body) and (found := THOUSANDS.search(bare)):
        row = skip + 1 + bare.count("\n", 0, found.start())
        raise UserError(
            f"{name}, row {row}: beside decimal commas, the point in '{found[0]}' could separate "
            "thousands. Save the numbers without such separators."
        )
    count = (
        (lambda line: len(line.split()))
        if separator == SPACE
        else (lambda line: line.count(separator) + 1)
    )
    width = max(map(count, bare.split("\n")))
    # Short rows are padded to the widest, and that must not multiply a small file.
    check_limits(features=width, bytes=width * bare.count("\n"))
    cells = pd.read_csv(
        io.BytesIO(body.encode()),
        sep=separator,
        names=range(width),
        dtype=dict.fromkeys(text_columns, object),
        na_values=[""],
        keep_default_na=False,
        skipinitialspace=True,
        skip_blank_lines=False,
        low_memory=False,
    )
    cells.index += skip + 1
    filled = cells.notna()
    last = np.flatnonzero(filled.any()).max(initial=0)
    return Sheet(name, cells.loc[filled.any(axis=1), :last], separator)


def _without_quoted(name: str, body: str, separator: str, skip: int) -> str:
    """A cell in quotes may hold separators and line ends. A stray quote would swallow rows."""

    def emptied(cell: re.Match[str]) -> str:
        start, text, trailing = cell.groups()
        later_lines = text.split("\n")[1:]
        like_rows = separator == "\t" and all(separator in line for line in later_lines)
        if later_lines and (trailing.strip() or like_rows):
            row = skip + 1 + body.count("\n", 0, cell.start())
            raise UserError(
                f"{name}, line {row}: a cell opens with a quote that line {row + len(later_lines)} "
                "closes. Remove it, or put the cell in quotes and double those within it."
            )
        return start + trailing

    sign = re.escape(separator)
    quoted = rf'(^|{sign}) *"((?:[^"]++|"")*+)"([^{sign}\n]*)'
    return re.sub(quoted, emptied, body, flags=re.MULTILINE) if '"' in body else body
