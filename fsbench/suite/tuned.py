"""Which of a suite's [[tuned]] tables holds for a run."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from fsbench.errors import warn_once
from fsbench.parameters import Parameters
from fsbench.protocol.setting import Setting
from fsbench.suite.entries import Entry
from fsbench.suite.schema import Tuned
from fsbench.validation import located, respelled, validated


class Tuning(NamedTuple):
    """How a cell of a suite with [[tuned]] tables came by its parameters."""

    trials: int  # 0 if none of the tables holds for it
    exhaustive: bool
    values: dict[str, Any]  # the tuned ones that the suite does not override


def tuned_parameters(
    tables: Sequence[Tuned],
    entry: Entry,
    params: Parameters,
    dataset: str,
    setting: Setting,
    fingerprint: Callable[[int], str],
) -> tuple[Parameters, Tuning]:
    """`params` over the values of the last table that holds. `fingerprint` takes the split."""
    names = entry.name.casefold(), dataset.casefold()
    own = [t for t in tables if (t.entry.strip().casefold(), t.dataset.strip().casefold()) == names]
    matching = [table for table in own if _is_for(table, setting)]
    causes = [_staleness(table, entry, fingerprint) for table in matching]
    if current := [table for table, cause in zip(matching, causes, strict=True) if not cause]:
        return _applied(current[-1], entry, params, dataset)
    if causes:
        reason = causes[-1]
    elif own:
        reason = "it was tuned at another availability, class split, `holdout` or `inductive`"
    else:
        reason = "no [[tuned]] table is for it"
    warn_once(f"{entry.name} runs untuned on {dataset}: {reason}. `fsbench tune` mends that.")
    return params, Tuning(0, False, {})


def _is_for(table: Tuned, setting: Setting) -> bool:
    """Otherwise its study may have read labels that the run lacks, or is tested on."""
    has_its_labels = table.availability == (setting.class_percent, setting.label_percent)
    keys = "split", "holdout", "inductive"
    return has_its_labels and all(getattr(table, key) == getattr(setting, key) for key in keys)


def _staleness(table: Tuned, entry: Entry, fingerprint: Callable[[int], str]) -> str | None:
    method = entry.method
    params = method.load().Params().model_dump(mode="json") | table.fixed | table.params
    version = method.version_with(method.file_checksums(params))
    if table.method not in (None, method.name) or table.method_version not in (None, version):
        return "the method has changed since it was tuned"
    if table.fingerprint and table.fingerprint != fingerprint(table.split):
        return "the data or its split has changed since it was tuned"
    return None


def _applied(
    table: Tuned, entry: Entry, params: Parameters, dataset: str
) -> tuple[Parameters, Tuning]:
    model, own = type(params), {key: getattr(params, key) for key in entry.values(dataset)}
    with located(f"[[tuned]] for {entry.name} on {dataset}"):
        chosen, fixed = (
            respelled(values, model.model_fields, "parameter")
            for values in (table.params, table.fixed)
        )
        params = validated(model, fixed | chosen | own)
    overridden = [key for key, value in (fixed | chosen).items() if own.get(key, value) != value]
    if overridden:
        warn_once(
            f"{entry.name} on {dataset}: the suite overrides the tuned {', '.join(overridden)}."
        )
    if chosen and chosen.keys() <= set(overridden):
        return params, Tuning(0, False, {})
    kept = {key: value for key, value in chosen.items() if key not in own}
    return params, Tuning(table.trials, table.exhaustive, kept)
