"""Reading a suite file together with those that it `extends`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fsbench.errors import UserError
from fsbench.suite.locate import locate_suite, read_toml
from fsbench.suite.schema import SuiteFile, as_list
from fsbench.validation import located, respelled, validated

Keys = dict[str, Any]
ADDING_UP = "plugins", "tuned"
DEEPEST = 20


def read_extended(path: Path) -> Keys:
    """The keys of all those files, merged. Paths in them are absolute, or from `path`'s folder."""
    merged: Keys = {}
    *inherited, (_, own) = lineage(path)
    for file, keys in inherited:
        merged = _merged(merged, _with_absolute_paths(keys, file.resolve().parent, merged))
    return _merged(merged, own)


def lineage(path: Path, heirs: tuple[Path, ...] = ()) -> Iterator[tuple[Path, Keys]]:
    """Each file with its own keys, in the order of merging."""
    if path.resolve() in map(Path.resolve, heirs):
        circle = " extends ".join(file.name for file in (*heirs, path))
        raise UserError(f"`extends` goes round in a circle: {circle}.")
    if len(heirs) > DEEPEST:
        raise UserError(f"`extends` goes through more than {DEEPEST} files. Merge some.")
    table = read_toml(path)
    with located(path.name):
        keys = respelled(table, SuiteFile.model_fields, "key")
        # Another file may have the required keys. This checks the rest, in the file that has them.
        names = validated(SuiteFile, {"datasets": "", "methods": ""} | keys).extends
        folder = path.resolve().parent if path.is_symlink() else path.parent
        parents = [locate_suite(name.replace("\\", "/"), folder) for name in names]
    for parent in parents:
        yield from lineage(parent, (*heirs, path))
    yield path, keys


def _merged(earlier: Keys, later: Keys) -> Keys:
    added = {key: [*earlier.get(key, []), *as_list(later.get(key, []))] for key in ADDING_UP}
    # A range is one value, though it is written as a table.
    search = _merged_tables(earlier.get("search", {}), later.get("search", {}), depth=2)
    return _merged_tables(earlier, later, depth=DEEPEST) | added | {"search": search}


def _merged_tables(earlier: Keys, later: Keys, depth: int) -> Keys:
    merged = dict(earlier)
    spellings = {key.casefold(): key for key in earlier if key not in later}
    for key, value in later.items():
        old = merged.pop(key if key in earlier else spellings.get(key.casefold(), key), None)
        are_tables = isinstance(old, dict) and isinstance(value, dict) and depth > 1
        merged[key] = _merged_tables(old, value, depth - 1) if are_tables else value
    return merged


def _with_absolute_paths(keys: Keys, folder: Path, earlier: Keys) -> Keys:
    known = {name.casefold() for name in earlier.get("data", {})}
    return keys | {
        "plugins": [str(folder / plugin) for plugin in as_list(keys.get("plugins", []))],
        "data": {
            name: _data_from(folder, table, is_new=name.casefold() not in known)
            for name, table in keys.get("data", {}).items()
        },
    }


def _data_from(folder: Path, table: Keys, is_new: bool) -> Keys:
    texts = {key.casefold(): value for key, value in table.items() if isinstance(value, str)}
    if is_new and texts.get("format", "").strip().casefold() == "csv":
        texts.setdefault("path", ".")
    paths = {
        key: folder / Path(texts[key].replace("\\", "/")).expanduser()
        for key in ("path", "text_model")
        if texts.get(key)
    }
    # A text model that is no folder is a name on the hub.
    found = {key: str(path) for key, path in paths.items() if key == "path" or path.is_dir()}
    return _merged_tables(table, found, depth=1)
