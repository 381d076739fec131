"""A built-in that reads no labels is trained once for all availabilities."""

import pytest

import fsbench
from fsbench.methods.contract import Subject
from fsbench.methods.registry import built_in_methods
from fsbench.protocol.training import Training
from tests.support import rows, write_plugin, write_suite

METHODS = built_in_methods()
# All that availability cannot change. Validation classes stay fully labelled.
FREE = {"way", "shot", "pool", "rng", "device", "ids_device", "kept_step"}
FREE |= {"can_validate", "validate", "_validate", "log", "record", "recorded_step", "_curves"}
LEVELS = [[100, 100], [50, 10], [10, 1]]


class WithoutLabels(Training):
    def __getattribute__(self, name):
        if name not in FREE:
            raise PermissionError(name)
        return super().__getattribute__(name)


def trained_without_labels(method):
    class Blind(method):
        def fit(self, inputs, training):
            training.__class__ = WithoutLabels
            super().fit(inputs, training)

    steps = {"steps": 2} if "steps" in method.Params.model_fields else {}
    return Subject(Blind, method.Params(**steps)).scores


@pytest.mark.parametrize("name", [name for name, m in METHODS.items() if not m.uses_labels])
def test_a_method_that_shares_its_fits_reads_no_label(name):
    assert trained_without_labels(METHODS[name]).isfinite().all()


@pytest.mark.parametrize("name", ["protonet", "graph-stats"])
def test_reading_a_label_is_caught(name):
    with pytest.raises(PermissionError):
        trained_without_labels(METHODS[name])


def test_availabilities_share_a_fit_and_keep_their_own_counts_and_ids(cli):
    write_plugin(members="uses_labels = False")
    params = {"steps": 3, "width": 8}
    keys = {"methods": ["sugrl", "mine"], "plugins": "mine.py", "seeds": 1, "save": ["weights"]}
    keys["extra"] = "[params.sugrl]\nsteps = 3\nwidth = 8"
    cli("run", write_suite(availability=LEVELS[1:], **keys))
    assert "2 done, 4 already done" in cli("run", write_suite(availability=LEVELS, **keys)).err
    counts = "count(DISTINCT fit_id), count(DISTINCT train_seconds), count(DISTINCT run_id)"
    assert rows(f"SELECT method, {counts} FROM runs GROUP BY ALL ORDER BY ALL") == [
        *[("mine", 3, 3, 3), ("sugrl", 1, 1, 3)]
    ]
    available = "SELECT DISTINCT class_percent, available_classes, available_labels FROM runs"
    assert sorted(classes for _, classes, _ in rows(available)) == [4, 20, 40]

    alone = fsbench.evaluate(
        "sugrl", "synthetic-nodes", way=3, shot=2, episodes=5, availability=(10, 1), params=params
    )
    for run_id, accuracy in rows("SELECT run_id, test_accuracy FROM runs WHERE method = 'sugrl'"):
        assert accuracy == pytest.approx(alone.accuracy.mean())
        assert fsbench.load_fit(run_id).evaluate().equals(alone)
