"""The datasets that a suite can name: the built-in ones, and those of its [data] tables."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fsbench.data.catalogue import CATALOGUE
from fsbench.data.dataset import Dataset
from fsbench.data.graphs import Graph
from fsbench.data.own.classes import make_split, number_classes
from fsbench.data.own.formats import FORMATS, DataFormat
from fsbench.data.source import Source
from fsbench.errors import UserError
from fsbench.names import resolve
from fsbench.validation import located, validated


def source_makers(
    tables: Mapping[str, dict[str, Any]], suite: Path
) -> dict[str, Callable[[], Source]]:
    """Each is made only when it is wanted, since finding its task may mean reading it."""
    makers: dict[str, Callable[[], Source]] = {
        n: partial(CATALOGUE.__getitem__, n) for n in CATALOGUE
    }
    for name, table in tables.items():
        with located(f"[data.{name}]"):
            if name.casefold() in map(str.casefold, makers):
                raise UserError("Another dataset has this name. Choose another.")
            stated = [str(value) for key, value in table.items() if key.casefold() == "format"]
            if not stated:
                raise UserError(f"`format` is missing. Choose from: {', '.join(FORMATS)}.")
            keys = validated(FORMATS[resolve(stated[0], FORMATS, "format")], table)
        makers[name] = partial(_source, name, keys, suite.resolve())
    return makers


def _source(name: str, keys: DataFormat, suite: Path) -> Source:
    return Source(
        name=name,
        title=name,
        task=keys.task(suite.parent),
        credit="",
        build=partial(_build, name, keys, suite),
        generated=keys.is_generated(),
        own=True,
    )


def _build(name: str, keys: DataFormat, suite: Path) -> Dataset:
    with located(f"{suite.name}: [data.{name}]"):
        inputs, labels, own_split, ids = keys.read(suite.parent)
        labels, names = number_classes(labels)
        split = make_split(own_split if keys.split is None else keys.split, names)
    if isinstance(inputs, Graph):
        inputs = inputs.with_default_features()
    spellings: dict[str, str] = {}
    notes = [
        f"The labels '{twin}' and '{label}' differ only in letter case, and are two classes."
        for label in names
        if (twin := spellings.setdefault(label.casefold(), label)) != label
    ]
    return Dataset(replace(inputs, notes=(*inputs.notes, *notes)), labels, split, names, ids)
