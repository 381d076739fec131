"""A suite's datasets alone, for looking at them before its methods exist."""

from pathlib import Path

from fsbench.data.own.sources import source_makers
from fsbench.data.source import Source
from fsbench.names import resolve_all
from fsbench.suite.locate import locate_suite, read_toml
from fsbench.suite.schema import SuiteFile
from fsbench.validation import located, respelled, validated


def suite_sources(name_or_path: str | Path) -> dict[str, Source]:
    """Those that it lists, and those that it defines."""
    path = locate_suite(name_or_path)
    table = read_toml(path)
    with located(path.name):
        keys = respelled(table, SuiteFile.model_fields, "key")
        stand_ins = {"methods": [""], "datasets": list(keys.get("data", []))}
        file = validated(SuiteFile, stand_ins | keys)
        makers = source_makers(file.data, path)
        names = resolve_all([*file.datasets, *file.data], makers, "dataset")
        return {name: makers[name]() for name in names}
