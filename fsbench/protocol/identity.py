"""The ids of runs and fits. Users' databases hold them, so they never change.

The fields are spelt out, since a class may grow. A new one enters only if it is not its default.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from fsbench.hashing import digest
from fsbench.protocol.setting import AS_IN_TRAINING, Condition, Setting


class Identity(NamedTuple):
    """All that decides a run's result."""

    protocol_version: int
    method: str
    method_version: str
    changed_params: Mapping[str, Any]
    dataset: str  # that it is trained on
    dataset_fingerprint: str
    setting: Setting | None
    seed: int
    uses_labels: bool = True  # as the method declares
    condition: Condition = AS_IN_TRAINING

    @property
    def training_setting(self) -> Setting | None:
        """A built-in that reads no labels, as tests prove of each, is trained at full availability.

        A plug-in's word for it is no proof. Its version has a + and a hash.
        """
        if self.setting is None or self.uses_labels or "+" in self.method_version:
            return self.setting
        return replace(self.setting, class_percent=100.0, label_percent=100.0)

    @property
    def group_id(self) -> str:
        """Shared by runs that differ only in seed."""
        if self.setting is None:
            return self._digest(None)
        test = {"episodes": self.setting.episodes, **_departures(self.condition)}
        return self._digest(_training(self.setting) | test)

    @property
    def run_id(self) -> str:
        return digest(self.group_id, self.seed)

    @property
    def fit_id(self) -> str | None:
        """Shared by runs that test the same trained model. None if nothing is trained."""
        setting = self.training_setting
        return digest(self._digest(_training(setting)), self.seed) if setting else None

    def _digest(self, setting: dict[str, Any] | None) -> str:
        method = self.method, self.method_version, self.changed_params
        return digest(
            self.protocol_version, method, self.dataset, self.dataset_fingerprint, setting
        )


def _training(setting: Setting) -> dict[str, float]:
    return {
        "way": setting.way,
        "shot": setting.shot,
        "query": setting.query,
        "class_percent": setting.class_percent,
        "label_percent": setting.label_percent,
        "holdout": setting.holdout,
        **({"split": setting.split} if setting.split else {}),
        **({"inductive": True} if setting.inductive else {}),
    }


def _departures(condition: Condition) -> dict[str, Any]:
    fields = {
        "test_way": condition.way,
        "test_shot": condition.shot,
        "support_noise": condition.support_noise,
        "query_imbalance": condition.query_imbalance,
        "test_dataset": condition.dataset,
        "test_fingerprint": condition.fingerprint,
    }
    return {name: value for name, value in fields.items() if value}
