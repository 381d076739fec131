"""If one of these fails, users' finished runs are repeated, or no longer pair with new ones."""

import json
from dataclasses import make_dataclass, replace
from pathlib import Path

import numpy as np
import pytest

from fsbench.data.catalogue import CATALOGUE
from fsbench.hashing import digest
from fsbench.protocol.problem import Problem
from fsbench.runner.plan import make_plan
from fsbench.suite.suite import load_suite
from tests.support import RELEASE, write_suite

OWN_DATA = """
[data.own]
format = "csv"
split = { train = 3, validation = 2, test = 3 }
"""
GRAPHS = {"methods": ["wl"], "ways": None, "shots": [5], "query": 10}
CASES = {
    "defaults": {"ways": None, "shots": None, "episodes": None},
    "ways and shots": {"ways": [2, 10], "shots": [1, 5]},
    "query and episodes": {"query": 7, "episodes": 33},
    "availability": {"availability": [[50, 10], [12.5, 0.5]]},
    "holdout": {"holdout": 3},
    "seeds": {"seeds": [1, 2**62]},
    "parameters": {
        "methods": ["teg"],
        "extra": "[params.teg]\nlr = [1e-5, 1]\nresidual = false\nnormalize = 'none'",
    },
    "edges alone": {"methods": ["teg"], "measure": ["anchors"]},
    "plug-in": {"methods": ["old-nodes"], "plugins": [str(RELEASE / "plugin.py")]},
    "own data": {"datasets": ["own"], "query": 1, "extra": OWN_DATA},
    **{name: {"datasets": [name]} for name in ("synthetic-large", "clothing-20", "coauthor-cs")},
    **{
        name: {"datasets": [name], **GRAPHS}
        for name in ("synthetic-graphs", "letter-high", "enzymes", "triangles", "reddit-12k")
    },
}


def planned(case):
    nodes = [f"n{n},c{n % 8},{n / 4}" for n in range(40)]
    Path("nodes.csv").write_text("\n".join(["id,label,x", *nodes]))
    Path("edges.csv").write_text("source,target\nn1,n2\nn30,n4")
    return make_plan(load_suite(write_suite(**{"seeds": 1} | CASES[case]))).runs.values()


def identities(case):
    """Each run's id and its data's fingerprint, and hashes of all that its method meets."""
    found = []
    for run in planned(case):
        found.append({"run": run.id, "data": run.fingerprint})
        if run.setting:
            problem = Problem(run.source.load(), run.setting, run.seed)
            found[-1] |= {
                "available": digest(np.concatenate(problem.available)),
                "training": problem.training(None, None, "cpu").episodes(3).hash,
                "validation": problem.validation_episodes and problem.validation_episodes.hash,
                "test": problem.test_episodes.hash,
            }
    return found


@pytest.mark.parametrize("case", CASES)
def test_ids_fingerprints_and_episodes_are_the_released_ones(cli, real_dataset, case):
    if case in CATALOGUE:
        real_dataset(case)
    assert identities(case) == json.loads((RELEASE / "ids.json").read_text())[case]


def with_new_field(instance):
    fields = [("added", int, 0)]
    return make_dataclass("Grown", fields, bases=(type(instance),), frozen=True)(**vars(instance))


def test_a_new_field_changes_no_id_or_fingerprint(cli):
    [run] = planned("holdout")
    assert replace(run, setting=with_new_field(run.setting)).id == run.id
    dataset = run.source.load()
    assert replace(dataset, split=with_new_field(dataset.split)).fingerprint == run.fingerprint


def test_a_fit_id_is_pinned_and_ignores_only_what_training_cannot_see(cli):
    """Saved weights are named by it."""
    fits = {case: {run.fit_id for run in planned(case)} for case in list(CASES)[:10]}
    assert fits.pop("edges alone") == {None}
    assert len(fits.pop("availability")) == 1  # of a method that reads no labels
    assert len(set().union(*fits.values())) == sum(len(planned(case)) for case in fits)
    [run] = planned("holdout")
    assert (
        replace(run, setting=replace(run.setting, episodes=9)).fit_id
        == run.fit_id
        == "8c0b3b328db869a2"
    )
