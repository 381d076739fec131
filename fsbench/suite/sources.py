"""A suite's datasets or plug-ins alone, which can be read before the rest of it is complete."""

from pathlib import Path

from fsbench.data.own.sources import source_makers
from fsbench.data.source import Source
from fsbench.names import resolve_all
from fsbench.suite.locate import locate_suite, read_toml
from fsbench.suite.schema import SuiteFile
from fsbench.validation import located, respelled, validated


def suite_sources(name_or_path: str | Path) -> dict[str, Source]:
    """Those that it lists, and those that it defines."""
    path, file = _read(name_or_path)
    with located(path.name):
        makers = source_makers(file.data, path)
        names = resolve_all([*file.datasets, *file.data], makers, "dataset")
        return {name: makers[name]() for name in names}


def suite_plugins(name_or_path: str | Path) -> list[Path]:
    path, file = _read(name_or_path)
    return [path.parent / plugin for plugin in file.plugins]


def _read(name_or_path: str | Path) -> tuple[Path, SuiteFile]:
    path = locate_suite(name_or_path)
    table = read_toml(path)
    with located(path.name):
        keys = respelled(table, SuiteFile.model_fields, "key")
        stand_ins = {"methods": [""], "datasets": list(keys.get("data", []))}
        return path, validated(SuiteFile, stand_ins | keys)
