"""A suite's datasets or plug-ins alone, which can be read before the rest of it is complete."""

from pathlib import Path

from fsbench.data.own.sources import source_makers
from fsbench.data.source import Source
from fsbench.names import resolve_all
from fsbench.suite.extending import read_extended
from fsbench.suite.locate import locate_suite
from fsbench.suite.schema import SuiteFile
from fsbench.validation import located, validated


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
    keys = read_extended(path)
    with located(path.name):
        stand_ins = {"methods": [""], "datasets": list(keys.get("data", []))}
        return path, validated(SuiteFile, stand_ins | keys)
