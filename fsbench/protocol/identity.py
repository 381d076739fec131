"""The ids of runs and fits. Users' databases hold them, so they never change.

The fields are spelt out, since a class may grow. A new one enters only if it is not its default.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from fsbench.hashing import digest
from fsbench.protocol.setting import Setting


class Identity(NamedTuple):
    """All that decides a run's result."""

    protocol_version: int
    method: str
    method_version: str
    changed_params: Mapping[str, Any]
    dataset: str
    dataset_fingerprint: str
    setting: Setting | None
    seed: int

    @property
    def group_id(self) -> str:
        """Shared by runs that differ only in seed."""
        if self.setting is None:
            return self._digest(None)
        return self._digest(_training(self.setting) | {"episodes": self.setting.episodes})

    @property
    def run_id(self) -> str:
        return digest(self.group_id, self.seed)

    @property
    def fit_id(self) -> str | None:
        """Shared by runs that test the same trained model. None if nothing is trained."""
        if self.setting is None:
            return None
        return digest(self._digest(_training(self.setting)), self.seed)

    def _digest(self, setting: dict[str, float] | None) -> str:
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
    }
