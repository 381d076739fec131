"""A trained model in this process, and all that can be asked of it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from threadpoolctl import threadpool_limits

from fsbench.api.running import checked_condition, checked_setting
from fsbench.errors import UserError, warn_once
from fsbench.methods.base import Method
from fsbench.methods.determinism import repeatable
from fsbench.methods.evaluation import embeddings, predictor, too_many_classes, weights_kept
from fsbench.methods.generators import GeneratorState
from fsbench.methods.sandbox import Sandbox
from fsbench.protocol.classifying import likeliest_classes
from fsbench.protocol.conditions import check_testable, drawn_tests
from fsbench.protocol.curves import CurvePoint
from fsbench.protocol.problem import Problem
from fsbench.runner.testing import evaluated

Ids = Iterable[str | int]
INDEPENDENT_QUERIES = 500
BALLAST = 0.6  # chosen on validation classes. More gains little, and takes twice as long.


class Fit:
    """A trained model. `fsbench.fit` and `fsbench.load_fit` make one."""

    def __init__(
        self, model: Method, problem: Problem, curves: Sequence[CurvePoint], sandbox: Sandbox
    ) -> None:
        model.eval()
        self.model, self.dataset = model, problem.dataset
        self.curves = pd.DataFrame(curves, columns=CurvePoint._fields)
        self._problem, self._sandbox, self._generators = problem, sandbox, GeneratorState()

    def __repr__(self) -> str:
        setting, seed = self._problem.setting, self._problem.seed
        return f"<Fit of {type(self.model).__name__}, {setting}, seed {seed}>"

    def evaluate(
        self,
        *,
        way: int | None = None,
        shot: int | None = None,
        query: int | None = None,
        episodes: int | None = None,
        support_noise: float = 0,
        query_imbalance: float = 0,
    ) -> pd.DataFrame:
        """One row per test episode. What is not given is as in training."""
        trained = self._problem.setting
        setting = checked_setting(
            ways=trained.way if way is None else way,
            shots=trained.shot if shot is None else shot,
            query=trained.query if query is None else query,
            episodes=trained.episodes if episodes is None else episodes,
        )
        self._check_way(setting.way)
        condition = checked_condition(support_noise=support_noise, query_imbalance=query_imbalance)
        test = self.dataset, replace(setting, split=trained.split), condition, self._problem.seed
        check_testable(*test)
        with self._as_after_training():
            records = evaluated(predictor(self.model), self.dataset, drawn_tests(*test)).episodes
        needless = ["run_id"] if condition.query_imbalance else ["run_id", "class_total"]
        return pd.DataFrame(map(vars, records)).drop(columns=needless)

    def embed(self, ids: Ids) -> np.ndarray:
        """[examples, width]."""
        with self._as_after_training():
            return embeddings(self.model, self._positions(ids, "`ids`"))

    def classify(self, support: Mapping[Any, Ids], examples: Ids) -> pd.DataFrame:
        """Each example's likeliest class, from some ids of each, with its softmax as `score`."""
        if not isinstance(support, Mapping | pd.Series) or len(support) < 2:
            raise UserError('Give examples of at least two classes, as in {"a": [3], "b": [5]}.')
        support = dict(support.items())
        self._check_way(len(support))
        members = [
            np.unique(self._positions(ids, f"The class {c!r}")) for c, ids in support.items()
        ]
        given, counts = np.unique(np.concatenate(members), return_counts=True)
        if counts.max() > 1:
            twice = self.dataset.ids[given[counts.argmax()]]
            raise UserError(f"The example '{twice}' is given for two classes. Keep it in one.")

        if isinstance(examples, Iterator):  # it is read twice
            examples = list(examples)
        positions, seed = self._positions(examples, "`examples`"), self._problem.seed
        ballast = BALLAST if self.model.transductive else 0
        with self._as_after_training():
            classes, scores = likeliest_classes(
                predictor(self.model), members, positions, self._queries_per_episode, seed, ballast
            )
        names = list(support)
        predicted = [names[index] for index in classes]
        return pd.DataFrame(
            {"example": _as_list(examples), "predicted": predicted, "score": scores}
        )

    @property
    def _queries_per_episode(self) -> int:
        """A transductive method gets as many as in training. To the others it is all one."""
        if not self.model.transductive:
            return INDEPENDENT_QUERIES
        asked = getattr(self.model.params, "train_query", None)
        training = self._problem.training(None, asked, self.model.device)
        return training.way * training.query

    @contextmanager
    def _as_after_training(self) -> Iterator[None]:
        worker = as_in_a_worker(self._sandbox, self.model.device)
        with worker, self._generators.replayed(), weights_kept(self.model):
            yield

    def _positions(self, ids: Ids, what: str) -> np.ndarray:
        listed = _as_list(ids)
        if self.dataset.own_ids is not None and isinstance(ids, torch.Tensor):
            # With ids from 1 up, nearly every position is some other example's id.
            raise UserError(
                f"{what} is a tensor, as an episode's positions are, and this dataset has ids of "
                "its own. Give `dataset.ids[positions]`, or a list of ids."
            )
        if not listed:
            raise UserError(f"{what} is empty. Give at least one id.")
        return self.dataset.positions(listed)

    def _check_way(self, way: int) -> None:
        if reason := too_many_classes(type(self.model), self._problem.setting.way, way):
            raise UserError(f"{reason}. Train it with way={way}.")


@contextmanager
def as_in_a_worker(sandbox: Sandbox, device: torch.device) -> Iterator[None]:
    """On one thread, so that the numbers are a suite's. The caller's own state returns after."""
    with sandbox, threadpool_limits(1), repeatable(device, warn_once):
        torch.set_num_threads(1)
        yield


def _as_list(ids: Any) -> list[Any]:
    """Arrays and tensors give plain values, and one id stands for a list of one."""
    ids = ids.tolist() if hasattr(ids, "tolist") else ids
    return list(ids) if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
