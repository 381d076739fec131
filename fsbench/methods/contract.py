"""The checks that every method must pass for its numbers to be comparable."""

import textwrap
import traceback
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fsbench.data.dataset import Dataset, Task
from fsbench.data.generated import generate_graphs, generate_nodes
from fsbench.data.graphs import Graph
from fsbench.errors import UserError
from fsbench.hashing import digest
from fsbench.methods.base import CPU, Method
from fsbench.methods.divergence import Diverged, divergence_named
from fsbench.methods.evaluation import embeddings, has_embeddings, predictor
from fsbench.methods.fitting import fitted
from fsbench.methods.restoring import (
    NotMovable,
    NotRestorable,
    copied_weights,
    moved,
    restored,
    weights_file,
)
from fsbench.parameters import Parameters
from fsbench.protocol.conditions import drawn_tests
from fsbench.protocol.curves import Curves
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.inductive import without_classes
from fsbench.protocol.problem import Problem
from fsbench.protocol.scoring import BadScores, collect_scores, mean_accuracy
from fsbench.protocol.setting import Condition, Setting

SETTING = Setting(way=3, shot=3, query=4, episodes=20, label_percent=80.0)
MOST_STEPS = 30
WELL_ABOVE_CHANCE = 0.45  # chance is 1/3, with a standard error of 0.03 over these 240 queries
ABOVE_CHANCE = 0.09


class Breach(Exception):
    """A failed check, explained."""


@cache
def easy_dataset(task: Task) -> Dataset:
    if task == "graph":
        # The test classes are far apart: with and without a hub, sparse and dense.
        test_chances = np.array([[0, 0, 0], [0.9, 0, 0], [0, 1, 1], [0.9, 1, 1]])
        chances = np.vstack([np.random.default_rng(0).random((8, 3)), test_chances])
        return generate_graphs(classes=(6, 2, 4), per_class=15, sizes=(18, 20), chances=chances)
    return generate_nodes(classes=(6, 2, 4), nodes=400, features=180, signal=0.9, homophily=0.95)


class Subject:
    """A method under test, trained briefly on an easy generated dataset."""

    def __init__(
        self, method: type[Method], params: Parameters | None = None, device: torch.device = CPU
    ) -> None:
        params = params or method.Params(**method.check_params)
        if getattr(params, "steps", 0) > MOST_STEPS:
            params = params.model_copy(update={"steps": MOST_STEPS})
        self.method, self.params, self.device, self.curves = method, params, device, Curves()
        self.problem = Problem(easy_dataset(method.task), SETTING, seed=0)
        self.episodes = self.problem.test_episodes.episodes[:4]

    @cached_property
    def model(self) -> Method:
        return fitted(self.method, self.params, self.problem, self.device, curves=self.curves)

    @cached_property
    def scores(self) -> Tensor:
        return self.predict(self.episodes)

    @cached_property
    def file(self) -> bytes:
        return weights_file(copied_weights(self.model), self.model, self.problem)

    def predict(self, episodes: Episodes) -> Tensor:
        return collect_scores(predictor(self.model), episodes)

    def retrained(self, problem: Problem, episodes: Episodes) -> Tensor:
        model = fitted(self.method, self.params, problem, self.device)
        return collect_scores(predictor(model), episodes)


def runs(subject: Subject) -> None:
    """It trains, and returns finite scores of the right shape."""
    with divergence_named(subject.model, subject.curves):
        subject.scores  # noqa: B018


def same_seed(subject: Subject) -> None:
    """The same seed gives the same scores."""
    _require_equal(
        subject.scores,
        subject.retrained(subject.problem, subject.episodes),
        "Training twice with one seed gave different scores. Draw from `training.rng`, an "
        "episode's seed or torch's global generator, and never from an unseeded one.",
    )


def keeps_no_state(subject: Subject) -> None:
    """Predicting leaves the model as it was."""
    before = copied_weights(subject.model)
    again, after = subject.predict(subject.episodes), copied_weights(subject.model)
    for name, old in before.items():
        if old.is_floating_point() and not torch.equal(old, after.get(name, old)):
            raise Breach(
                f"`predict` changes the weights (`{name}`), so each episode inherits from those "
                "before it. Adapt a copy of them, as the manual's page on your own method shows."
            )
    _require_equal(
        subject.scores,
        again,
        "`predict` scored the same episodes differently the second time. It keeps state between "
        "calls, or draws from a generator that `episodes.seeds` does not seed.",
    )


def hidden_labels(subject: Subject) -> None:
    """The test classes' labels change none of its scores."""
    dataset = subject.problem.dataset
    labels, hidden = dataset.labels.copy(), np.isin(dataset.labels, dataset.split.test)
    labels[hidden] = np.random.default_rng(0).permutation(labels[hidden])
    # All that the method is given is made anew, so that a leak by any route shows.
    scrambled = Problem(replace(dataset, labels=labels), SETTING, seed=0)
    # Validation may keep the untrained weights, whose scores would hide a leak.
    if _given(scrambled) != _given(subject.problem):
        raise Breach("Scrambling the hidden labels changed what fsbench gives a method.")
    _require_equal(
        subject.scores,
        subject.retrained(scrambled, subject.episodes),
        "Scrambling the hidden labels changed the scores. Read labels from `training` alone.",
    )


def _given(problem: Problem) -> str:
    validation = problem.validation_episodes
    return digest(*problem.available, problem.pool, validation and validation.hash)


def query_order(subject: Subject) -> None:
    """Permuting an episode's queries permutes its scores."""
    episodes = subject.episodes
    order = torch.from_numpy(np.random.default_rng(0).permutation(episodes.query.shape[1]))
    _require_equal(
        subject.scores[:, order],
        subject.predict(replace(episodes, query=episodes.query[:, order])),
        "Reordering the queries changed their scores, so `predict` reads their positions.",
    )


def separate_episodes(subject: Subject) -> None:
    """An episode's scores do not depend on which episodes share its batch."""
    _require_equal(
        subject.scores,
        torch.cat([subject.predict(alone) for alone in subject.episodes.split(1)]),
        "An episode scored differently alone than in a batch. Look for a mean or a normalisation "
        "over the first axis, or for state that `predict` keeps between calls.",
    )


def separate_queries(subject: Subject) -> None:
    """Unless the method is declared transductive, a query's scores ignore the other queries."""
    if subject.method.transductive:
        return
    query = subject.episodes.query
    kept = query.shape[1] // 2
    swapped = torch.cat([query[:, :kept], query.roll(1, dims=0)[:, kept:]], dim=1)
    _require_equal(
        subject.scores[:, :kept],
        subject.predict(replace(subject.episodes, query=swapped))[:, :kept],
        "A query's scores changed with the other queries. If that is meant, "
        "declare `transductive = True`.",
    )


def one_shot(subject: Subject) -> None:
    """Scores are finite, at 1 shot too."""
    problem = Problem(subject.problem.dataset, replace(SETTING, shot=1), seed=0)
    subject.retrained(problem, problem.test_episodes.episodes[:4])


def beats_chance(subject: Subject) -> None:
    """The method beats chance on an easy generated dataset."""
    accuracy = mean_accuracy(predictor(subject.model), subject.problem.test_episodes)
    if accuracy < WELL_ABOVE_CHANCE:
        raise Breach(
            f"It scored {accuracy:.0%} where chance is {1 / SETTING.way:.0%}. Higher scores must "
            "mean likelier classes, in the order of the rows of `episodes.support`."
        )


def restores(subject: Subject) -> None:
    """It can be restored from its weights, as `fsbench.load_fit` needs."""
    try:
        restored(subject.method, subject.params, subject.problem, subject.file, subject.device)
    except NotRestorable as error:
        raise Breach(str(error)) from error


def other_shots(subject: Subject) -> None:
    """It beats chance at other shots than it was trained with, as `[test] shots` needs."""
    for shot in (2, 6):
        _require_skill(subject, Condition(shot=shot), "Take the shot from `episodes.support`.")


def other_ways(subject: Subject) -> None:
    """Unless it is declared `way_limited`, it scores more classes, as `[test] ways` needs."""
    if not subject.method.way_limited:
        advice = "Take the way from `episodes.support`, or declare `way_limited = True`."
        _require_skill(subject, Condition(way=SETTING.way + 1), advice)


def _require_skill(subject: Subject, condition: Condition, advice: str) -> None:
    episodes = next(drawn_tests(subject.problem.dataset, SETTING, condition, seed=0))
    try:
        accuracy = mean_accuracy(predictor(subject.model), episodes)
    except Exception as error:
        cause = f"{type(error).__name__}: {str(error).rstrip('.')}"
        raise Breach(f"Tested {condition}, it raised {cause}. {advice}") from error
    chance = 1 / condition.applied_to(SETTING).way
    if accuracy < chance + ABOVE_CHANCE:
        raise Breach(f"Tested {condition}, it scored {accuracy:.0%}, near chance. {advice}")


def moves(subject: Subject) -> None:
    """A node method works on another graph, as `inductive` and `[test] datasets` need."""
    if subject.method.task != "node":
        return
    problem, graph = subject.problem, without_classes(subject.problem.dataset, [0]).inputs
    assert isinstance(graph, Graph)
    try:
        moved(subject.method, subject.params, problem, subject.file, graph, subject.device)
    except (NotRestorable, NotMovable) as error:
        raise Breach(str(error)) from error


def embeds(subject: Subject) -> None:
    """If it has `embed_examples`, that gives each id a vector of its own."""
    if not has_embeddings(subject.method):
        return
    examples = subject.episodes.query[0].numpy()
    try:
        together, fewer = (embeddings(subject.model, ids) for ids in (examples, examples[[2, 0]]))
    except UserError as error:
        raise Breach(str(error)) from error
    _require_equal(
        torch.from_numpy(together[[2, 0]]),
        torch.from_numpy(fewer),
        "An example's vector changed with the other ids, or with their order.",
    )


CHECKS: list[Callable[[Subject], None]] = [
    runs,
    same_seed,
    keeps_no_state,
    hidden_labels,
    query_order,
    separate_episodes,
    separate_queries,
    one_shot,
    beats_chance,
    restores,
    other_shots,
    other_ways,
    moves,
    embeds,
]
# A method that fails these still gives comparable numbers in a plain suite.
OPTIONAL = restores, other_shots, other_ways, moves, embeds


class Finding(NamedTuple):
    rule: str
    breach: str | None  # an explanation, if the method breaks the rule
    required: bool


def findings(method: type[Method], device: torch.device = CPU) -> Iterator[Finding]:
    subject = Subject(method, device=device)
    # No other check means anything until the method runs, and gives the same scores twice.
    for check in CHECKS:
        breach = None
        try:
            check(subject)
        except (Breach, BadScores, Diverged) as error:
            breach = textwrap.fill(str(error), 70)
        except Exception:
            breach = traceback.format_exc().strip()
        yield Finding(str(check.__doc__), breach, check not in OPTIONAL)
        if breach and check in (runs, same_seed, keeps_no_state):
            return


def _require_equal(expected: Tensor, actual: Tensor, explanation: str) -> None:
    # Rounding errors grow with the scores, whose scale is the method's own.
    if (expected - actual).abs().max() > 1e-4 * expected.abs().max():
        raise Breach(explanation)
