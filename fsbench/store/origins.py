"""Where each stored suite comes from, so that suites of one name stay apart."""

import os
from itertools import count
from pathlib import Path
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from fsbench.files import shipped

SHIPPED_PLACE, UNKNOWN_PLACE = "fsbench", "earlier"


class Origin(NamedTuple):
    """A row of `suite_origins`."""

    suite: str
    name: str
    place: str
    file: str | None
    shipped: bool
    imported: bool
    sequence: int

    @property
    def full_name(self) -> str:
        return f"{self.name}@{self.place}"

    def is_homeless(self, folder: Path) -> bool:
        """Whether no file here is known to be this suite. `folder` is the database's."""
        return not self.shipped and (self.file is None or not (folder / self.file).is_file())


def read_origins(connection: DuckDBPyConnection, table: str = "suite_origins") -> list[Origin]:
    """The latest first, and those that were run here before those that were imported."""
    query = f"FROM {table} ORDER BY imported, sequence DESC, suite"
    return [Origin(*row) for row in connection.execute(query).fetchall()]


def note_location(connection: DuckDBPyConnection, database: Path) -> None:
    """Paths are from the database's folder, which a connection to a copy could not tell."""
    connection.execute("SET VARIABLE folder = ?", [str(database.resolve().parent)])


def database_folder(connection: DuckDBPyConnection) -> Path:
    [(folder,)] = connection.execute("SELECT getvariable('folder')").fetchall()
    return Path(folder)


def path_from(folder: Path, file: Path) -> str:
    """Relative, so that a project can be moved or copied together with its database."""
    file = file.resolve()
    path = Path(os.path.relpath(file, folder)) if file.anchor == folder.anchor else file
    return path.as_posix()


def told_apart(origin: Origin, others: list[Origin]) -> Origin:
    """With a place and a `suite` that none of the others has. The first keeps its plain name."""
    taken = {name for other in others for name in (other.suite, other.full_name)}
    places = (origin.place if n == 1 else f"{origin.place}-{n}" for n in count(1))
    origin = origin._replace(place=next(p for p in places if f"{origin.name}@{p}" not in taken))
    return origin._replace(suite=origin.full_name) if origin.suite in taken else origin


def fill_origins(connection: DuckDBPyConnection, prefix: str = "") -> None:
    """For suites that were stored before there were origins. Only a clock orders those."""
    names = [path.stem for path in shipped("suites").glob("*.toml")]
    connection.execute(
        f"""INSERT INTO {prefix}suite_origins
        SELECT suite, suite, if(suite IN $1, $2, $3), NULL, suite IN $1, false,
            rank() OVER (ORDER BY invoked_at)
        FROM {prefix}suites ANTI JOIN {prefix}suite_origins USING (suite)""",
        [names, SHIPPED_PLACE, UNKNOWN_PLACE],
    )
    connection.execute(f"""
        UPDATE {prefix}suite_cells AS cell SET sequence = earlier.sequence
        FROM (
            SELECT invoked_at, rank() OVER (ORDER BY invoked_at DESC) * -1 AS sequence
            FROM (SELECT DISTINCT invoked_at FROM {prefix}suite_cells)
        ) AS earlier
        WHERE cell.sequence IS NULL AND cell.invoked_at = earlier.invoked_at""")
