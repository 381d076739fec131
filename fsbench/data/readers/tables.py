"""Tables of text as people save them, with faults reported by file, row and value."""

import csv
import io
import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from fsbench.data.limits import check_limits
from fsbench.errors import UserError

SPACE = r"\s+"
SEPARATORS = "\t", ";", ",", "|", SPACE
ROWS_ABOVE_HEADER = 50
THOUSANDS = re.compile(r"(?<=;)-?[1-9]\d{0,2}\.\d{3}(?=;|$)", re.MULTILINE)
DECIMAL_COMMA = re.compile(r'(^|;)[ "]*[-−+]?[\d.]+,\d[\deE+-]*[ "]*(;|$)', re.MULTILINE)
COMMENT = re.compile(r"(^|[ \t])#.*$", re.MULTILINE)


@dataclass(frozen=True)
class Sheet:
    name: str
    cells: pd.DataFrame  # indexed by row number in the file; an empty cell is NaN
    separator: str

    def refuse(self, wrong: np.ndarray | pd.Series, column: Hashable, fault: str) -> None:
        """Raise for the first row that `wrong` marks."""
        if wrong.any():
            row = self.cells.index[np.argmax(wrong)]
            value = self.cells.at[row, column]
            place = f"column {column + 1}" if isinstance(column, int) else f"column '{column}'"
            shown = "an empty cell" if pd.isna(value) else f"'{value}'"
            raise UserError(f"{self.name}, row {row}, {place}: {shown} {fault}.")

    def text(self, column: Hashable) -> pd.Series:
        """Trimmed, with accents in one form and 3.0 as 3. An empty cell is ""."""
        # Values repeat, so each distinct one is tidied once.
        codes, values = pd.factorize(self._column(column), use_na_sentinel=False)
        tidy = pd.Series(values, dtype="string").fillna("").str.strip().str.normalize("NFC")
        if tidy.str.fullmatch(r"(-?\d+[.,]0)?").all():
            tidy = tidy.str[:-2]
        return pd.Series(tidy.to_numpy()[codes], self.cells.index, dtype=object)

    def numbers(self, columns: Sequence[Hashable], advice: str = "") -> np.ndarray:
        """[rows, columns], all finite."""
        result = np.empty((len(self.cells), len(columns)))
        for index, column in enumerate(columns):
            values = self._column(column)
            if not pd.api.types.is_numeric_dtype(values):
                values = self._written_numbers(column)
            result[:, index] = values
            self.refuse(
                ~(abs(result[:, index]) <= np.finfo("f4").max), column, f"is not a number{advice}"
            )
        return result

    def _column(self, column: Hashable) -> pd.Series:
        if column not in self.cells:
            raise UserError(f"{self.name} has too few columns, in row {self.cells.index[0]}.")
        return self.cells[column]

    def _written_numbers(self, column: Hashable) -> pd.Series:
        text = self.cells[column].astype(str).str.strip().str.lower()
        commas = text[text.str.contains(",", na=False)]
        grouped = len(commas) and commas.str.fullmatch(r"-?[1-9]\d{0,2},\d{3}").all()
        if (grouped and self.separator != ";") or text.str.contains(
            ".", regex=False, na=False
        ).any():
            fault = "could have a decimal comma or a thousands separator. Use decimal points"
            self.refuse(text.index.isin(commas.index), column, fault)
        text = text.str.translate(str.maketrans(",−", ".-")).replace({"true": "1", "false": "0"})
        return pd.to_numeric(text, errors="coerce")


def read_table(path: Path, headings: Mapping[str, Sequence[str]], encoding: str) -> Sheet:
    """Columns are named by the header if a row has one of each key's `headings`, or else numbered.

    Those headings become their keys, and their cells stay text.
    """
    try:
        text = path.read_text(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise UserError(
            f"{path} is not {encoding} text. Save it as UTF-8, or name its encoding in the suite: "
            'Excel on Windows saves encoding = "cp1252".'
        ) from None
    for number, line in enumerate(islice(io.StringIO(text), ROWS_ABOVE_HEADER), start=1):
        for separator in SEPARATORS:
            if names := _header(line, separator, headings):
                return _with_header(str(path), text, separator, number, names, list(headings))
    text = COMMENT.sub("", text)
    first = text.lstrip().partition("\n")[0]
    # In a list of one thing a line, a space separates nothing.
    separator = next(
        (sign for sign in ";,|" if sign in first), SPACE if len(headings) > 1 else "\t"
    )
    return read_rows(str(path), text, separator, text_columns=range(len(headings)))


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


def _header(line: str, separator: str, headings: Mapping[str, Sequence[str]]) -> list[str] | None:
    line = line.lstrip("#").rstrip("\n")
    fields = (
        line.split()
        if separator == SPACE
        else next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    )
    names = [field.strip() for field in fields]
    plain = [re.sub(r"[\s_-]", "", name.casefold()) for name in names]
    for key, spellings in headings.items():
        spelling = next((spelling for spelling in spellings if spelling in plain), None)
        if spelling is None:
            return None
        names[plain.index(spelling)] = key
    # A sentence in a title or a comment may hold the words too.
    return None if separator == SPACE and set(names[: len(headings)]) != set(headings) else names


def _with_header(
    name: str, text: str, separator: str, row: int, names: list[str], keys: list[str]
) -> Sheet:
    if separator == SPACE:
        text = COMMENT.sub("", text)
    table = read_rows(name, text, separator, skip=row, text_columns=[*map(names.index, keys)])
    named = {index: heading for index, heading in enumerate(names) if heading}
    repeated = pd.Index([heading.casefold() for heading in named.values()]).duplicated()
    if repeated.any():
        heading = list(named.values())[repeated.argmax()]
        raise UserError(f"{name}, row {row}: two columns are headed '{heading}'.")
    # pandas and R save their row numbers in a first column without a heading.
    for column in table.cells.columns.difference([0, *named]):
        table.refuse(table.cells[column].notna(), column, "stands under no heading")
    return Sheet(name, table.cells.reindex(columns=list(named)).rename(columns=named), separator)
