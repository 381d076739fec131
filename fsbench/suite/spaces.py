"""Checking a search space, from a suite's [search] or a method's class, against its parameters."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict

from fsbench.errors import UserError
from fsbench.methods.registry import Registered
from fsbench.search import Dimension, Range
from fsbench.validation import checked_field, located, respelled, validated

FORMS = "Give a list of values, or a range as in { low = 1e-4, high = 1e-2, log = true }."


class RangeKeys(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)

    low: int | float
    high: int | float
    log: bool = False


def checked_space(space: Mapping[str, Any], method: Registered) -> dict[str, Dimension]:
    """With its keys spelled, and its values typed, as the parameters are."""
    model = method.load().Params
    checked = {}
    for key, given in respelled(space, model.model_fields, f"{method.name} parameter").items():
        is_range = isinstance(given, Range | dict)
        checked[key] = _range(model, key, given) if is_range else _choices(model, key, given)
    return checked


def _range(model: type[BaseModel], key: str, given: Range | dict[str, Any]) -> Dimension:
    with located(key):
        keys = validated(RangeKeys, given if isinstance(given, dict) else vars(given))
        if keys.low >= keys.high:
            fault = "empty" if keys.low == keys.high else "reversed"
            raise UserError(f"The range is {fault}. `low` must be less than `high`.")
        if keys.log and keys.low <= 0:
            raise UserError("A range with `log` must start above 0.")
    low, high = (checked_field(model, key, bound) for bound in (keys.low, keys.high))
    if type(low) is not type(high):  # the parameter takes both kinds of number
        low, high = float(low), float(high)
    return Range(low, high, keys.log)


def _choices(model: type[BaseModel], key: str, given: Any) -> Dimension:
    listed = list(given) if isinstance(given, list | tuple | range) else [given]
    if not listed:
        raise UserError(f"`{key}` is an empty list. {FORMS}")
    for value in listed:
        is_default = value is None and model.model_fields[key].default is None
        if not (isinstance(value, bool | int | float | str) or is_default):
            raise UserError(f"`{key}` holds {value!r}, which a suite could not set. {FORMS}")
    return list(dict.fromkeys(checked_field(model, key, value) for value in listed))
