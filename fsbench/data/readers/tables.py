"""Files of text as people and programs save tables: their header, separator and comments."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import pandas as pd

from fsbench.data.readers.common import BINARY_ENDINGS, unpacked
from fsbench.data.readers.rows import SPACE, read_rows
from fsbench.data.readers.sheet import UNHEADED, Sheet
from fsbench.errors import UserError

Headings = Mapping[str, Sequence[str]]  # for each role, its spellings as `simplified` gives them
SEPARATORS = "\t", ";", ",", "|", SPACE
ROWS_ABOVE_HEADER, SAMPLED_ROWS = 50, 1000
COMMENT = re.compile(r"(^|[ \t])#.*$", re.MULTILINE)
PER_CENT_COMMENTS = re.compile(r"\A(\s*%(?!\d).*)+")  # at the top, as KONECT has them


def read_table(path: Path, headings: Headings, encoding: str) -> Sheet:
    """With its `roles` if a row has a heading for each, and else with numbered columns."""
    file = TextFile.read(path, encoding)
    # In a list of one thing a line, a space separates nothing.
    separator = "\t" if len(headings) == 1 and file.separator == SPACE else file.separator
    return file.with_header(headings) or file.without_header(range(len(headings)), separator)


def simplified(heading: str) -> str:
    return re.sub(r"[\s_-]", "", heading.casefold())


@dataclass(frozen=True)
class TextFile:
    name: str
    text: str

    @classmethod
    def read(cls, path: Path, encoding: str) -> "TextFile":
        if path.suffix.casefold().lstrip(".") in BINARY_ENDINGS:
            raise UserError(f"{path} is not text. Save it as CSV, or choose another `format`.")
        try:
            text = io.TextIOWrapper(io.BytesIO(unpacked(path)), encoding).read()
        except UnicodeError:
            raise UserError(
                f"{path} is not {encoding} text. Save it as UTF-8, or give its `encoding`: "
                'Excel on Windows saves "cp1252", and as Unicode text "utf-16".'
            ) from None
        return cls(str(path), _with_its_corner(text.removeprefix("\ufeff")))

    def with_header(self, headings: Headings, first_row_only: bool = False) -> Sheet | None:
        """If a row near the top has one of each role's headings. Those columns stay text."""
        lines = list(
            islice(_filled(self.plain if first_row_only else self.text), ROWS_ABOVE_HEADER)
        )
        for place, (row, line) in enumerate(lines[:1] if first_row_only else lines):
            following = lines[min(place + 1, len(lines) - 1)][1]
            for separator in SEPARATORS:
                names = _fields(line.lstrip("#"), separator)
                places = role_places(names, headings)
                if places and (separator != SPACE or _is_no_sentence(line, places, following)):
                    sheet = self._under(row, names, separator, places.values())
                    return replace(sheet, roles={role: names[at] for role, at in places.items()})
        return None

    def under_first_row(self) -> Sheet:
        """With that row as its header, whatever it holds."""
        row, names = next(self.rows())
        return self._under(row, names, self.separator, [0])

    def without_header(self, text_columns: Iterable[int] = (), separator: str = "") -> Sheet:
        separator = separator or self.separator
        sheet = read_rows(self.name, self.plain, separator, text_columns=list(text_columns))
        return replace(sheet, notes=self.comment_notes)

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The number and the cells of each row that has any, without empty ones at its end."""
        for row, line in _filled(self.plain):
            cells = _fields(line, self.separator)
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield row, cells

    @cached_property
    def plain(self) -> str:
        """Without comments. Every row keeps its number."""
        text = PER_CENT_COMMENTS.sub(lambda found: "\n" * found[0].count("\n"), self.text)
        return COMMENT.sub("", text)

    @cached_property
    def separator(self) -> str:
        """If no header shows it."""
        lines = [line for _, line in islice(_filled(self.plain), SAMPLED_ROWS)]
        # The first lines of an adjacency list may hold one node each.
        first = next((line for line in lines if re.search(r"\S[\s;,|]+\S", line)), "")
        is_adjacency = bool(lines) and first != lines[0] and first[:1].isdigit()
        sample = first if is_adjacency else "".join(lines[:1])
        sign = next((sign for sign in ";,|" if sign in sample), SPACE)
        tabs = {line.count("\t") for line in lines}
        if len(tabs) != 1 or "\t" not in lines[-1].strip() or re.search(r"[;,|] *\t", sample):
            return sign
        # Every line has as many tabs, so other signs and the spaces in names are within cells.
        is_ragged = len({len(line.split()) for line in lines}) > 1
        has_names = any(re.search(r"[^\W\d] +\S|\S +[^\W\d]", line) for line in lines)
        return "\t" if sign != SPACE or is_ragged or has_names else SPACE

    @property
    def comment_notes(self) -> tuple[str, ...]:
        if self.plain == self.text:
            return ()
        pairs = enumerate(zip(self.text.split("\n"), self.plain.split("\n"), strict=True), start=1)
        return self._skipped("Comments", [row for row, (line, kept) in pairs if line != kept])

    def _under(self, row: int, names: list[str], separator: str, texts: Iterable[int]) -> Sheet:
        text = self.plain if separator == SPACE else self.text
        places = {0, *texts} if names[0] == UNHEADED else set(texts)
        table = read_rows(self.name, text, separator, skip=row, text_columns=list(places))
        named = {index: name for index, name in enumerate(names) if name or index == 0}
        repeated = pd.Index([name.casefold() for name in named.values()]).duplicated()
        if repeated.any():
            name = list(named.values())[repeated.argmax()]
            raise UserError(f"{self.name}, row {row}: two columns are headed '{name}'.")
        for column in table.cells.columns.difference(list(named)):
            table.refuse(table.cells[column].notna(), column, "stands under no heading")
        cells = table.cells.reindex(columns=list(named)).rename(columns=named)
        lines = islice(io.StringIO(self.text), row - 1)
        above = [number for number, line in enumerate(lines, start=1) if re.search(r"\w", line)]
        notes = self._skipped("Lines above the header", above)
        return Sheet(self.name, cells, separator, notes=notes)

    def _skipped(self, what: str, rows: Sequence[int]) -> tuple[str, ...]:
        if not rows:
            return ()
        return (f"{what} skipped in {Path(self.name).name}: {len(rows):,}, from row {rows[0]}.",)


def _with_its_corner(text: str) -> str:
    """R leaves out the empty cell above row names, and between spaces it would be lost."""
    if found := re.match(r"( ?)(.+)\n(\S.*)", text):
        indent, header, row = found.groups()
        for separator in SEPARATORS:
            names, sign = _fields(header, separator), " " if separator == SPACE else separator
            is_of_r = header == sign.join(f'"{name}"' for name in names) and row.startswith('"')
            is_of_pandas = indent and separator == SPACE and not re.search(r"[\t,;|]", header)
            if (is_of_r or is_of_pandas) and len(_fields(row, separator)) == len(names) + 1:
                return f'""{sign}{text.removeprefix(" ")}'
    return text


def _filled(text: str) -> Iterator[tuple[int, str]]:
    lines = enumerate((found[0] for found in re.finditer("^.*", text, re.MULTILINE)), start=1)
    return ((row, line) for row, line in lines if line.strip(" \t,;"))


def _fields(line: str, separator: str) -> list[str]:
    if separator == SPACE:
        return [field.strip('"') for field in re.findall(r'"[^"]*"|\S+', line)]
    fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [field.strip() for field in fields]


def role_places(names: Sequence[str], headings: Headings) -> dict[str, int] | None:
    simple, places = [*map(simplified, names)], dict[str, int]()
    for role, spellings in headings.items():
        found = (simple.index(spelling) for spelling in spellings if spelling in simple)
        if (place := next((at for at in found if at not in places.values()), None)) is None:
            return None
        places[role] = place
    return places


def _is_no_sentence(line: str, places: Mapping[str, int], following: str) -> bool:
    """A title or a comment may hold the headings' words too."""
    come_first = len(places) > 1 and max(places.values()) < len(places)
    header, row = (_fields(text, SPACE) for text in (line, following))
    return come_first or (not line.startswith(("#", "%")) and len(header) == len(row))
