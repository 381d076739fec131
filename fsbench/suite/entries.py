"""The entries of a suite's `methods`, and the layers of parameters behind each."""

import itertools
import math
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fsbench.errors import UserError
from fsbench.methods.registry import Registered
from fsbench.names import resolve
from fsbench.parameters import Parameters
from fsbench.suite.schema import SuiteFile, as_list
from fsbench.validation import located, respelled, validated


@dataclass(frozen=True)
class Overrides:
    """Values for some parameters. A list is a sweep."""

    values: dict[str, Any]
    dataset: str | None = None  # the only dataset that it applies to


@dataclass(frozen=True)
class Entry:
    """A method or a variant. Later layers override earlier ones."""

    name: str
    method: Registered
    layers: tuple[Overrides, ...]

    @property
    def title(self) -> str:
        """A title that its class only inherits is another method's."""
        title = vars(self.method.load()).get("title")
        return str(title) if title and self.name == self.method.name else self.name

    def sweep_size(self, dataset: str) -> int:
        return math.prod(len(as_list(value)) for value in self.values(dataset).values())

    def sweep(self, dataset: str) -> Iterator[tuple[dict[str, Any], Parameters]]:
        """Each combination's swept values, and all of its parameters."""
        values = dict(sorted(self.values(dataset).items()))
        swept = [key for key, value in values.items() if isinstance(value, list)]
        for chosen in itertools.product(*map(as_list, values.values())):
            with located(self.name):
                params = validated(
                    self.method.load().Params, dict(zip(values, chosen, strict=True))
                )
            yield {key: getattr(params, key) for key in swept}, params

    def values(self, dataset: str) -> dict[str, Any]:
        """Those that the suite and the command line set."""
        applying = [layer for layer in self.layers if layer.dataset in (None, dataset)]
        return {key: value for layer in applying for key, value in layer.values.items()}


def build_entries(
    file: SuiteFile,
    methods: Mapping[str, Registered],
    datasets: Mapping[str, object],
    assignments: Sequence[str],
) -> dict[str, Entry]:
    """Every method and variant. A variant starts from its method's parameters."""
    bases, variant_layers = dict(methods), {}
    for name, table in file.variants.items():
        with located(f"[variants.{name}]"):
            if name.casefold() in map(str.casefold, bases):
                raise UserError("A method or another variant has this name. Choose another.")
            own = {key: value for key, value in table.items() if key.casefold() != "method"}
            named = [value for key, value in table.items() if key not in own]
            if len(named) != 1:
                raise UserError('Say which method it varies, as in method = "teg".')
            bases[name] = methods[resolve(str(named[0]), methods, "method")]
            variant_layers[name] = _layers(own, bases[name], datasets)

    layers = {name: variant_layers.get(name, []) for name in bases}
    for name, table in respelled(file.params, bases, "method").items():
        with located(f"[params.{name}]"):
            layers[name] += _layers(table, bases[name], datasets)
    for assignment in assignments:
        with located(f"--set {assignment}"):
            typed_name, table = _parse_assignment(assignment)
            name = resolve(typed_name, bases, "method")
            layers[name] += _layers(table, bases[name], datasets)

    inherited = {name: layers[bases[name].name] for name in variant_layers}
    return {
        name: Entry(name, method, (*inherited.get(name, []), *layers[name]))
        for name, method in bases.items()
    }


def _layers(
    table: Mapping[str, Any], method: Registered, datasets: Mapping[str, object]
) -> list[Overrides]:
    nested = {key: value for key, value in table.items() if isinstance(value, dict)}
    general = {key: value for key, value in table.items() if key not in nested}
    return [
        Overrides(_checked(values, method), dataset)
        for dataset, values in [(None, general), *respelled(nested, datasets, "dataset").items()]
    ]


def _checked(table: Mapping[str, Any], method: Registered) -> dict[str, Any]:
    values = respelled(table, method.load().Params.model_fields, f"{method.name} parameter")
    for key, value in values.items():
        if value == []:
            raise UserError(f"`{key}` is an empty list. A sweep needs at least one value.")
    return values


def _parse_assignment(assignment: str) -> tuple[str, dict[str, Any]]:
    target, equals, text = assignment.partition("=")
    name, dot, key = target.rpartition(".")
    if not (equals and dot):
        raise UserError("Write it as method.key=value, as in teg.gamma=0.25.")
    text = text.strip()
    if text.casefold() in ("true", "false"):
        text = text.casefold()
    try:
        return name, {key: tomllib.loads(f"value = {text}")["value"]}
    except tomllib.TOMLDecodeError:
        # The shell has taken the quotes of a choice.
        return name, {key: text}
