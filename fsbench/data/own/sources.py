"""The datasets that a suite can name: the built-in ones, and those of its [data] tables."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fsbench.data.catalogue import CATALOGUE
from fsbench.data.dataset import Dataset
from fsbench.data.features import with_words
from fsbench.data.graphs import Graph
from fsbench.data.own.classes import label_notes, make_split, number_classes
from fsbench.data.own.derived import Derived
from fsbench.data.own.formats import FORMATS, DataFormat, TableFormat
from fsbench.data.readers.common import noted
from fsbench.data.source import Source
from fsbench.data.text_models import embedded, model_key
from fsbench.errors import UserError
from fsbench.names import resolve
from fsbench.validation import located, validated

NO_TEXTS = (
    "`text_model` needs texts, and this dataset has none. Leave it out, or name a csv table's "
    "columns in `text`."
)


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
            if "base" in map(str.casefold, table):
                derived = validated(Derived, table)
                derived.base = resolve(derived.base, CATALOGUE, "dataset")
                derived.check()
                makers[name] = partial(_derived_source, name, derived, suite.resolve())
                continue
            stated = [str(value) for key, value in table.items() if key.casefold() == "format"]
            if not stated:
                raise UserError(
                    f"`format` is missing. Choose from: {', '.join(FORMATS)}. Or give a `base`."
                )
            keys = validated(FORMATS[resolve(stated[0], FORMATS, "format")], table)
            if keys.text_model is not None and not (isinstance(keys, TableFormat) and keys.text):
                raise UserError(NO_TEXTS)
        makers[name] = partial(_source, name, keys, suite.resolve())
    return makers


def _derived_source(name: str, keys: Derived, suite: Path) -> Source:
    base = CATALOGUE[keys.base]
    return Source(
        name=name,
        title=name,
        task=base.task,
        credit=base.credit,
        build=partial(_build_derived, name, keys, suite),
        generated=base.generated,
        text_model=_text_model(keys.text_model, suite),
    )


def _build_derived(name: str, keys: Derived, suite: Path) -> Dataset:
    with located(f"{suite.name}: [data.{name}]"):
        return keys.build(suite.parent)


def _source(name: str, keys: DataFormat, suite: Path) -> Source:
    return Source(
        name=name,
        title=name,
        task=keys.task(suite.parent),
        credit="",
        build=partial(_build, name, keys, suite),
        generated=keys.is_generated(),
        own=True,
        no_labels=keys.no_labels,
        text_model=_text_model(keys.text_model, suite),
    )


def _text_model(name: str | None, suite: Path) -> Callable[[], str] | None:
    return None if name is None else partial(model_key, name, suite.parent)


def _build(name: str, keys: DataFormat, suite: Path) -> Dataset:
    with located(f"{suite.name}: [data.{name}]"):
        inputs, labels, own_split, ids, texts = keys.read(suite.parent)
        labels, names = number_classes(labels, keys.no_labels or ())
        split = make_split(own_split if keys.split is None else keys.split, names)
        inputs = noted(inputs, *label_notes(names, keys.no_labels, isinstance(inputs, Graph)))
        dataset = Dataset(inputs, labels, split, names, ids, texts)
        if not isinstance(inputs, Graph):
            return dataset
        if keys.text_model is not None:
            return embedded(dataset, inputs.features, keys.text_model, suite.parent)
        inputs = inputs.with_default_features() if texts is None else with_words(inputs, texts)
        return replace(dataset, inputs=inputs)
