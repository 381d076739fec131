"""The cells of a table, with faults reported by file, row and value."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd

from fsbench.errors import UserError

UNHEADED = ""  # the first column, if the header leaves it out, as pandas and R do for row names
# As pandas, printf and NumPy's savetxt write a whole number.
AS_FLOAT = re.compile(r"-?\d+([.,]0|\.0{6})|-?\d\.\d{6,}e\+\d\d")


@dataclass(frozen=True)
class Sheet:
    name: str
    cells: pd.DataFrame  # indexed by row number in the file; an empty cell is NaN
    separator: str = ","
    roles: Mapping[str, Hashable] = field(default_factory=dict)  # the column of the ids, and so on
    notes: tuple[str, ...] = ()  # what reading it left out or assumed
    unit: str = "row"  # what the index counts

    @property
    def file(self) -> str:
        return Path(self.name).name

    @property
    def has_header(self) -> bool:
        """Without one, its columns are numbered from 0."""
        return all(isinstance(column, str) for column in self.cells)

    @property
    def others(self) -> list[Hashable]:
        """The columns that have no role."""
        return [column for column in self.cells if column not in self.roles.values()]

    @property
    def headings(self) -> list[str]:
        """Of those, where they have one."""
        return [column for column in self.others if isinstance(column, str) and column]

    def refuse(self, wrong: np.ndarray | pd.Series, column: Hashable, fault: str) -> None:
        """Raise for the first row that `wrong` marks."""
        if wrong.any():
            first = np.argmax(wrong)
            row, value = self.cells.index[first], self.cells[column].iloc[first]
            shown = "an empty cell" if pd.isna(value) else f"'{str(value)[:80]}'"
            raise UserError(
                f"{self.name}, {self.unit} {row}, column {heading(column, quoted=True)}: "
                f"{shown} {fault}."
            )

    def text(self, column: Hashable) -> pd.Series:
        """Trimmed, with accents in one form and 3.0 as 3. An empty cell is ""."""
        # Values repeat, so each distinct one is tidied once.
        codes, values = pd.factorize(self._column(column), use_na_sentinel=False)
        tidy = pd.Series(values, dtype="string").fillna("").str.strip().str.normalize("NFC")
        if all(whole_number(value) != value or value in ("", "nan") for value in tidy):
            tidy = tidy.map(whole_number)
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


def whole_number(text: str) -> str:
    """Without its decimals, if it is one that was written as a float. Else it stays as it is."""
    if AS_FLOAT.fullmatch(text) and (number := Decimal(text.replace(",", "."))) == int(number):
        return str(int(number))
    return text


def heading(column: Hashable, quoted: bool = False) -> str:
    """As a message names a column."""
    if isinstance(column, int):
        return str(column + 1)
    return "1" if column == UNHEADED else f"'{column}'" if quoted else str(column)


def counts_rows(values: pd.Series | Sequence[str]) -> bool:
    """Whether they are 0, 1, 2 and so on, or count so from 1."""
    numbers = pd.to_numeric(pd.Series(values), errors="coerce").to_numpy(float)
    return any(np.array_equal(numbers, np.arange(len(numbers)) + start) for start in (0, 1))
