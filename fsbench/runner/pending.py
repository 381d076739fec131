"""Which runs are still to do, given what the database holds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fsbench.store.database import reading
from fsbench.store.weights import fits_in, weights_folder
from fsbench.suite.runs import FitRuns, Run, by_fit

FINISHED = """
    SELECT
        run_id, fit_id, test_episodes, test_accuracy, measures, weights_hash IS NOT NULL,
        run_id IN (SELECT run_id FROM predictions), fit_id IN (SELECT fit_id FROM embeddings)
    FROM runs WHERE status = 'done'
"""


class Finished(NamedTuple):
    fit_id: str | None
    episodes: int
    accuracy: float
    measures: list[str]
    saves: frozenset[str]


def finished_runs(database: Path) -> dict[str, Finished]:
    """By run id. What a user has deleted counts as not saved."""
    with reading(database) as connection:
        rows = connection.execute(FINISHED).fetchall()
    on_disk, finished = fits_in(weights_folder(database)), {}
    for run_id, fit_id, episodes, accuracy, measures, weights, predictions, embeddings in rows:
        held = {
            "weights": weights and fit_id in on_disk,
            "predictions": predictions,
            "embeddings": embeddings,
        }
        saves = frozenset(filter(held.get, held))
        finished[run_id] = Finished(fit_id, episodes, accuracy, measures, saves)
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
                setting = replace(first.setting, episodes=stored.episodes)
                other = replace(first, setting=setting, measures=(), saves=frozenset())
                members.setdefault(other.id, other)
        fits.append(tuple(_keeping(run, finished.get(run.id)) for run in members.values()))
    return fits


def _keeping(run: Run, stored: Finished | None) -> Run:
    if stored is None:
        return run
    measures = tuple(sorted({*run.measures, *stored.measures}))
    return replace(run, measures=measures, saves=run.saves | stored.saves)
