"""What is searched for an entry, and the points that its trials take."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from scipy.stats import qmc

from fsbench.errors import UserError, warn_once
from fsbench.methods.base import Method
from fsbench.methods.registry import Registered
from fsbench.protocol.randomness import stream
from fsbench.search import Dimension, Range, SearchSpace
from fsbench.suite.entries import Entry
from fsbench.suite.spaces import checked_space
from fsbench.validation import located

POINTS_DRAWN = 4096  # well above the largest budget, since some repeat


def search_space(entry: Entry, search: Mapping[str, SearchSpace], dataset: str) -> SearchSpace:
    """The method's own, then the suite's [search], and without what the suite fixes."""
    fixed = entry.values(dataset)
    if swept := [key for key, value in fixed.items() if isinstance(value, list)]:
        raise UserError(
            f"{entry.name} sweeps `{swept[0]}`, and a sweep cannot be tuned. Give it one value, "
            f"or move the list to [search.{entry.name}]."
        )
    asked = {**search.get(entry.method.name, {}), **search.get(entry.name, {})}
    for key in search.get(entry.name, {}).keys() & fixed.keys():
        warn_once(f"{entry.name}: `{key}` is fixed on {dataset}, and so is not searched there.")
    space = own_space(entry.method) | asked
    return {key: values for key, values in sorted(space.items()) if key not in fixed}


def own_space(registered: Registered) -> dict[str, Dimension]:
    method = registered.load()
    with located(f"The `search_space` of {method.name}"):
        if not isinstance(method.search_space, Mapping):
            raise UserError('Make it a dictionary, as in {"width": [32, 64]}.')
        return checked_space({**_optimiser_space(method), **method.search_space}, registered)


def _optimiser_space(method: type[Method]) -> dict[str, Dimension]:
    """For a method that has these parameters: a tenth to ten times its rate, and any decay."""
    defaults, space = method.Params().model_dump(), dict[str, Dimension]()
    if isinstance(lr := defaults.get("lr"), float) and lr > 0:
        space["lr"] = Range(float(f"{lr / 10:.6g}"), float(f"{lr * 10:.6g}"), log=True)
    if isinstance(defaults.get("weight_decay"), float):
        space["weight_decay"] = Range(1e-6, 1e-2, log=True)
    return space


def points(space: SearchSpace, seed: int) -> Iterator[dict[str, Any]]:
    """A scrambled Sobol sequence. Points may repeat, and a small space yields all of its own."""
    if not space:
        return
    for shares in qmc.Sobol(len(space), rng=stream(seed, "search")).random(POINTS_DRAWN).tolist():
        yield dict(zip(space, map(_value_at, space.values(), shares), strict=True))
    listed = [_all_values(dimension) for dimension in space.values()]
    for values in itertools.islice(itertools.product(*listed), POINTS_DRAWN):
        yield dict(zip(space, values, strict=True))


def _value_at(dimension: Dimension, share: float) -> Any:
    if isinstance(dimension, Range):
        return dimension.value_at(share)
    return dimension[int(share * len(dimension))]


def _all_values(dimension: Dimension) -> Sequence[Any]:
    if not isinstance(dimension, Range):
        return dimension
    if isinstance(dimension.low, int):
        return range(dimension.low, int(dimension.high) + 1)[:POINTS_DRAWN]
    return []
