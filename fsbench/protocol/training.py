"""All that a method learns about labels before it is tested."""

from collections.abc import Callable

import numpy as np
import torch

from fsbench.errors import Infeasible
from fsbench.protocol.curves import VALIDATION_ACCURACY, Curves
from fsbench.protocol.episodes import LabelledEpisodes, draw_episodes
from fsbench.protocol.setting import Setting


class Training:
    """The available labels, episodes drawn from them, validation, and a log.

    Training classes are renumbered from 0 to `class_count` - 1.
    """

    def __init__(
        self,
        available: list[np.ndarray],
        pool: np.ndarray,
        setting: Setting,
        train_query: int | None,
        rng: np.random.Generator,
        device: torch.device,
        validate: Callable[[], float] | None,
        curves: Curves | None = None,
    ) -> None:
        self.way, self.shot = setting.way, setting.shot
        self.class_count = len(available)
        self.examples = np.concatenate(available)
        self.labels = np.repeat(np.arange(len(available)), [len(group) for group in available])
        # What may be trained on without its label: all nodes, or the training classes' graphs.
        self.pool = pool.copy()
        self.rng = rng
        self.device = device
        self.ids_device = device  # where `episodes` puts them
        self.kept_step: int | None = None  # set by whatever selects weights, for the record
        self._validate = validate
        self._curves = curves or Curves()
        self._members = {
            label: group for label, group in enumerate(available) if len(group) >= setting.per_class
        }
        smallest = min(len(group) for group in self._members.values())
        self.query = min(train_query or setting.query, smallest - setting.shot)

    def episodes(
        self,
        count: int = 1,
        *,
        weights: np.ndarray | None = None,
        rng: np.random.Generator | None = None,
    ) -> LabelledEpisodes:
        """Fresh training episodes. `weights`, one per class, makes some classes likelier."""
        self._curves.draws += 1
        chances = None
        if weights is not None:
            # The floor keeps `way` classes drawable when a softmax has rounded the rest to zero.
            chances = np.maximum(weights[list(self._members)].astype(np.float64), 1e-30)
            chances /= chances.sum()
        return draw_episodes(
            self._members,
            rng or self.rng,
            count=count,
            way=self.way,
            shot=self.shot,
            query=self.query,
            chances=chances,
        ).to(self.ids_device)

    @property
    def can_validate(self) -> bool:
        return self._validate is not None

    def validate(self) -> float:
        """The method's accuracy, as it stands, on the fixed validation episodes.

        It becomes a point of the curves, as does what was logged since the last one.
        """
        if self._validate is None:
            raise Infeasible(
                "the method selects on validation classes, and the dataset has fewer than two; "
                "set `holdout` in the suite to 2 or more"
            )
        self._curves.record()
        accuracy = self._validate()
        self._curves.set(VALIDATION_ACCURACY, accuracy)
        return accuracy

    def log(self, name: str, value: torch.Tensor | float) -> None:
        """Add one number to the curve `name`. A tensor is not read before the next point."""
        self._curves.log(name, value)

    @property
    def recorded_step(self) -> int:
        return self._curves.step

    def record(self, step: int) -> None:
        """Make a point of the curves, after so many steps."""
        self._curves.record(step)
