"""Checking what users wrote against a pydantic model, with errors in their own terms."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError, create_model

from fsbench.errors import UserError
from fsbench.names import resolve

Model = TypeVar("Model", bound=BaseModel)


@contextmanager
def located(place: object) -> Iterator[None]:
    """Say where a user's mistake lies."""
    try:
        yield
    except UserError as error:
        raise type(error)(f"{place}: {error}") from error


def respelled(table: Mapping[str, Any], valid: Mapping[str, Any], kind: str) -> dict[str, Any]:
    """The table with its keys spelled as in `valid`."""
    result = {}
    for key, value in table.items():
        if (name := resolve(key, valid, kind)) in result:
            raise UserError(f"The {kind} '{name}' is given twice.")
        result[name] = value
    return result


def validated(model: type[Model], table: Mapping[str, Any], kind: str = "key") -> Model:
    """Build the model. Keys and choices match in any letter case."""
    values = respelled(table, model.model_fields, kind)
    for key, value in values.items():
        annotation = model.model_fields[key].annotation
        if isinstance(value, str) and get_origin(annotation) is Literal:
            values[key] = resolve(value, map(str, get_args(annotation)), f"`{key}` value")
    try:
        return model.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        reason = fault["msg"].removeprefix("Value error, ")
        if not fault["loc"]:
            raise UserError(f"{reason}.") from None
        if fault["type"] == "missing" and len(fault["loc"]) == 1:
            raise UserError(f"`{fault['loc'][0]}` is missing.") from None
        raise UserError(f"`{fault['loc'][0]}` holds {fault['input']!r}. {reason}.") from None


def checked_field(model: type[BaseModel], key: str, value: Any) -> Any:
    """One field's value, typed as in the model, but without its rules between fields."""
    field = model.model_fields[key]
    fields: Any = {key: (field.annotation, field)}
    alone = create_model(model.__name__, __config__=model.model_config, **fields)
    return getattr(validated(alone, {key: value}), key)
