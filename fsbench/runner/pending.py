"""Which runs are still to do, given what the database holds."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from fsbench.errors import UserError
from fsbench.protocol.identity import Identity
from fsbench.protocol.setting import Setting
from fsbench.report.layout import counted
from fsbench.store.database import exists, reading
from fsbench.store.identities import IDENTITY_COLUMNS, stored_identity
from fsbench.store.weights import fits_in, weights_folder
from fsbench.suite.runs import FitRuns, Run, by_fit

FINISHED = """
    SELECT
        run_id, fit_id, test_accuracy, measures,
        {'episodes': test_episodes, 'class_percent': class_percent, 'label_percent': label_percent},
        weights_hash IS NOT NULL,
        run_id IN (SELECT run_id FROM predictions), fit_id IN (SELECT fit_id FROM embeddings)
    FROM runs WHERE status = 'done'
"""
OF_METHODS = f"""
    SELECT {IDENTITY_COLUMNS} FROM runs WHERE status = 'done' AND way NOTNULL AND method IN ?
    ORDER BY run_id
"""
PARAMS_OF_GROUPS = """
    SELECT DISTINCT group_id, params FROM runs WHERE status = 'done' AND group_id IN ?
"""
UNSEEN_KEYS = "query", "episodes", "holdout"


class Finished(NamedTuple):
    fit_id: str | None
    accuracy: float
    measures: list[str]
    own_keys: dict[str, Any]  # of its setting, in which the runs of one fit may differ
    saves: frozenset[str]


def finished_runs(database: Path) -> dict[str, Finished]:
    """By run id. What a user has deleted counts as not saved."""
    if not exists(database):
        return {}
    with reading(database) as connection:
        rows = connection.execute(FINISHED).fetchall()
    on_disk, finished = fits_in(weights_folder(database)), {}
    for run_id, fit_id, accuracy, measures, own_keys, weights, predictions, embeddings in rows:
        held = {
            "weights": weights and fit_id in on_disk,
            "predictions": predictions,
            "embeddings": embeddings,
        }
        saves = frozenset(filter(held.get, held))
        finished[run_id] = Finished(fit_id, accuracy, measures, own_keys, saves)
    return finished


def unfinished(runs: Sequence[Run], finished: Mapping[str, Finished]) -> list[Run]:
    """Those that are not stored, or that lack something which is now asked for."""
    return [
        run
        for run in runs
        if (stored := finished.get(run.id)) is None
        or not (set(run.measures) <= set(stored.measures) and run.saves <= stored.saves)
    ]


def whole_fits(runs: Sequence[Run], finished: Mapping[str, Finished]) -> list[FitRuns]:
    """The runs by fit, each fit with its stored runs too, and keeping all that those kept.

    So whatever is stored under one fit id comes from one training.
    """
    stored_by_fit: dict[str | None, list[Finished]] = {}
    for stored in finished.values():
        stored_by_fit.setdefault(stored.fit_id, []).append(stored)

    fits = []
    for asked in by_fit(runs):
        first, members = asked[0], {run.id: run for run in asked}
        if first.setting:
            for stored in stored_by_fit.get(first.fit_id, []):
                setting = replace(first.setting, **stored.own_keys)
                other = replace(first, setting=setting, measures=(), saves=frozenset())
                members.setdefault(other.id, other)
        fits.append(tuple(_keeping(run, finished.get(run.id)) for run in members.values()))
    return fits


def _keeping(run: Run, stored: Finished | None) -> Run:
    if stored is None:
        return run
    measures = tuple(sorted({*run.measures, *stored.measures}))
    return replace(run, measures=measures, saves=run.saves | stored.saves)


def near_misses(database: Path, runs: Sequence[Run], finished: Mapping[str, Finished]) -> list[str]:
    """Warnings of runs that are stored but for a key that no table's heading shows."""
    new = [run for run in runs if run.setting and run.id not in finished]
    if not new or not finished:
        return []
    with reading(database) as connection:
        rows = connection.execute(OF_METHODS, [[*{run.method.name for run in new}]]).fetchall()
    stored: dict[str, list[Setting | None]] = {}
    for identity in map(stored_identity, rows):
        stored.setdefault(_but_for_unseen_keys(identity), []).append(identity.setting)

    misses: Counter[tuple[str, str]] = Counter()
    for run in new:
        if settings := stored.get(_but_for_unseen_keys(run.identity)):
            keys = min((_differing(run.setting, other) for other in settings), key=len)
            ours, theirs = (
                ", ".join(f"{key} = {keys[key][side]}" for key in keys) for side in (0, 1)
            )
            misses[ours, theirs] += 1
    return [
        f"This suite has {ours}. With {theirs}, {counted(count, 'run')} of the {len(runs):,} to do "
        "would be stored already."
        for (ours, theirs), count in misses.items()
    ]


def _but_for_unseen_keys(identity: Identity) -> str:
    assert identity.setting
    setting = replace(identity.setting, **dict.fromkeys(UNSEEN_KEYS, 0))
    return identity._replace(setting=setting).run_id


def _differing(ours: Setting | None, theirs: Setting | None) -> dict[str, tuple[int, int]]:
    pairs = {key: (getattr(ours, key), getattr(theirs, key)) for key in UNSEEN_KEYS}
    return {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}


def check_defaults(database: Path, runs: Sequence[Run]) -> None:
    """An id leaves out the defaults, which a plug-in may read from a file or the environment."""
    groups = {run.group_id: run for run in runs if run.method.plugin}
    if not groups or not exists(database):
        return
    with reading(database) as connection:
        stored = connection.execute(PARAMS_OF_GROUPS, [list(groups)]).fetchall()
    for group_id, params in stored:
        run = groups[group_id]
        for key, then in json.loads(params).items():
            now = run.params.get(key, then)
            if now != then and key not in run.file_checksums:
                raise UserError(
                    f"The default of `{key}` in {run.method.name} is {now!r}, and was {then!r} in "
                    "stored runs of the same code. Write it into the code, raise the method's "
                    "`version`, or replace all those runs with --rerun."
                )
