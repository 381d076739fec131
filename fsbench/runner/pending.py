"""Which runs are still to do, given what the database holds."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fsbench.errors import UserError
from fsbench.protocol.identity import Identity
from fsbench.protocol.setting import Setting
from fsbench.report.layout import counted
from fsbench.report.results import grouped
from fsbench.store.database import exists, reading
from fsbench.store.identities import IDENTITY_COLUMNS, stored_identity
from fsbench.store.weights import SavedFit, fits_in, weights_folder
from fsbench.suite.runs import FitRuns, Run, Target, by_fit

FINISHED = f"""
    SELECT
        run_id, fit_id, test_accuracy, measures,
        (weights_hash, kept_step, train_seconds, peak_memory),
        run_id IN (SELECT run_id FROM predictions), fit_id IN (SELECT fit_id FROM embeddings),
        {IDENTITY_COLUMNS}
    FROM runs WHERE status = 'done'
"""
PARAMS_OF_GROUPS = """
    SELECT DISTINCT group_id, params FROM runs WHERE status = 'done' AND group_id IN ?
"""
UNSEEN_KEYS = "query", "episodes", "holdout"


class Finished(NamedTuple):
    fit_id: str | None
    accuracy: float
    measures: list[str]
    identity: Identity
    saves: frozenset[str]
    saved_fit: SavedFit | None


def finished_runs(database: Path) -> dict[str, Finished]:
    """By run id. What a user has deleted counts as not saved."""
    if not exists(database):
        return {}
    with reading(database) as connection:
        rows = connection.execute(FINISHED).fetchall()
    folder, finished = weights_folder(database), {}
    on_disk = fits_in(folder)
    for run_id, fit_id, accuracy, measures, weights, predictions, embeddings, *columns in rows:
        saved_fit = SavedFit(folder, fit_id, *weights) if weights[0] and fit_id in on_disk else None
        held = {"weights": saved_fit, "predictions": predictions, "embeddings": embeddings}
        saves, identity = frozenset(filter(held.get, held)), stored_identity(columns)
        finished[run_id] = Finished(fit_id, accuracy, measures, identity, saves, saved_fit)
    return finished


def unfinished(runs: Sequence[Run], finished: Mapping[str, Finished]) -> list[Run]:
    """Those that are not stored, or that lack something which is now asked for."""
    return [
        run
        for run in runs
        if (stored := finished.get(run.id)) is None
        or not (set(run.measures) <= set(stored.measures) and run.saves <= stored.saves)
    ]


def whole_fits(
    runs: Sequence[Run],
    finished: Mapping[str, Finished],
    targets: Mapping[str, Target],
    rerun: bool,
) -> list[FitRuns]:
    """The runs by fit, each fit with its stored runs too, and keeping all that those kept.

    So whatever is stored under one fit id comes from one training.
    """
    stored_by_fit, fits = grouped(finished.values(), lambda stored: stored.fit_id), []
    for asked in by_fit(runs):
        stored = stored_by_fit.get(asked[0].fit_id, []) if asked[0].setting else []
        saved_fit = None if rerun else _restorable(asked, stored, finished)
        members = {run.id: replace(run, saved_fit=saved_fit) for run in asked}
        for other in filter(None, (_like(asked[0], one.identity, targets) for one in stored)):
            members.setdefault(other.id, other)
        fits.append(tuple(_keeping(run, finished.get(run.id)) for run in members.values()))
    return fits


def _restorable(
    asked: FitRuns, stored: Sequence[Finished], finished: Mapping[str, Finished]
) -> SavedFit | None:
    """Saved weights serve runs that are all new, and that ask nothing more of their fit."""
    has_embeddings = any("embeddings" in one.saves for one in stored)
    if any(
        run.id in finished or ("embeddings" in run.saves and not has_embeddings) for run in asked
    ):
        return None
    for saved_fit in filter(None, (one.saved_fit for one in stored)):
        with suppress(UserError):  # a damaged file is renewed by training
            saved_fit.read()
            return saved_fit
    return None


def _like(run: Run, stored: Identity, targets: Mapping[str, Target]) -> Run | None:
    """A stored run of the same fit. None if it was tested on data that this suite lacks."""
    condition = stored.condition
    target = targets.get(condition.dataset or "")
    if condition.dataset and (target is None or target.fingerprint != condition.fingerprint):
        return None
    bare = replace(run, measures=(), saves=frozenset())
    return replace(bare, setting=stored.setting, condition=condition, target=target)


def _keeping(run: Run, stored: Finished | None) -> Run:
    if stored is None:
        return run
    measures = tuple(sorted({*run.measures, *stored.measures}))
    return replace(run, measures=measures, saves=run.saves | stored.saves)


def near_misses(runs: Sequence[Run], finished: Mapping[str, Finished]) -> list[str]:
    """Warnings of runs that are stored but for a key that no table's heading shows."""
    new = [run for run in runs if run.setting and run.id not in finished]
    if not new or not finished:
        return []
    methods = {run.method.name for run in new}
    identities = (one.identity for _, one in sorted(finished.items()))
    stored: dict[str, list[Setting | None]] = {}
    for identity in (one for one in identities if one.setting and one.method in methods):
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
    setting = replace(identity.setting, query=0, episodes=0, holdout=0)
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
