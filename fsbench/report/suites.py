"""Which stored suite a name or a path means."""

from pathlib import Path

from duckdb import DuckDBPyConnection

from fsbench.errors import UserError
from fsbench.names import resolve
from fsbench.store.origins import Origin, database_folder, path_from, read_origins
from fsbench.suite.locate import is_shipped, shipped_suites


class NoResults(UserError):
    """There is nothing to show yet. The message has the command that fills it."""


def find_suite(connection: DuckDBPyConnection, typed: str) -> Origin:
    """By its file, by name@place, or by a name that leaves no doubt."""
    stored, folder = read_origins(connection), database_folder(connection)
    path = Path(typed).expanduser()
    is_path = path.suffix.casefold() == ".toml" or path.is_file()
    if is_path and path.is_file() and not is_shipped(path):
        return _of_file(path, stored, folder)
    name = path.stem if is_path else typed
    names = [*shipped_suites(), *(one.name for one in stored)]
    if "@" in name:
        names += [one.full_name for one in stored]
    name = resolve(name, names, "suite")
    namesakes = [one for one in stored if name in (one.name, one.full_name)]
    if not namesakes:
        raise NoResults(f"The suite {name} has no results yet. To fill it: fsbench run {name}")
    here = path_from(folder, path if is_path else Path(f"{name}.toml"))
    return _only(
        namesakes,
        [one for one in namesakes if one.shipped and (not is_path or is_shipped(path))],
        [one for one in namesakes if one.file == here],
        [one for one in namesakes if not one.imported],
    )


def default_suite(connection: DuckDBPyConnection, name: str) -> str:
    """The one behind a paper's table: the shipped suite, or else the latest of its name."""
    namesakes = [one for one in read_origins(connection) if one.name == name]
    return min(namesakes, key=lambda one: not one.shipped).suite if namesakes else name


def suite_name(connection: DuckDBPyConnection, suite: str) -> str:
    """As `--suite` takes it."""
    found = _with_namesakes(connection, suite)
    return found[0].full_name if len(found) > 1 else found[0].name if found else suite


def namesake_notes(connection: DuckDBPyConnection, suite: str) -> list[str]:
    names = [one.full_name for one in _with_namesakes(connection, suite)]
    if len(names) < 2:
        return []
    return [f"This is the suite {names[0]}. Others of its name: {', '.join(names[1:])}."]


def _with_namesakes(connection: DuckDBPyConnection, suite: str) -> list[Origin]:
    """Itself first."""
    stored = read_origins(connection)
    names = {one.name for one in stored if one.suite == suite}
    return sorted((one for one in stored if one.name in names), key=lambda one: one.suite != suite)


def _of_file(path: Path, stored: list[Origin], folder: Path) -> Origin:
    namesakes = [one for one in stored if one.name == path.stem]
    own = [one for one in namesakes if one.file == path_from(folder, path)]
    # Such a one may be this file's from before a move, or from another machine.
    homeless = [one for one in namesakes if one.is_homeless(folder)]
    if not own and not homeless:
        raise NoResults(
            f"{path} has not been run from there. To fill its table, with any runs that are "
            f"stored already: fsbench run {path}"
        )
    return _only(own, homeless)


def _only(*choices: list[Origin]) -> Origin:
    """From the first list that leaves no choice."""
    for origins in choices:
        if len(origins) == 1:
            return origins[0]
    names = sorted(one.full_name for one in max(choices, key=len))
    raise UserError(f"Several suites have this name. Give its file, or one of: {', '.join(names)}.")
