import copy

import pytest
import torch
from torch.testing import assert_close

from fsbench.methods.graph import gsm
from fsbench.methods.graph.gsm import GSM, Classifier, super_classes
from fsbench.nn.per_episode import dropout, episode_draws
from fsbench.protocol.setting import Setting
from fsbench.protocol.trial import Trial
from tests.plain.graphs import awkward_trial
from tests.plain.gsm import PlainClassifier, plain_scores

TRIAL = awkward_trial()
EPISODES = TRIAL.test_episodes.episodes
PARAMS = GSM.Params(steps=12, fine_tune_steps=6)


@pytest.fixture
def float64():
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


def test_batched_fine_tuning_matches_plain(monkeypatch, request):
    monkeypatch.setattr(gsm, "DROPOUT", 0.0)
    model = GSM.fitted(PARAMS, TRIAL).double().eval()
    request.getfixturevalue("float64")  # for the heads that each episode makes
    expected = []
    for one in EPISODES.split(1):
        draw = episode_draws(one.seeds.tolist(), model.device)
        classifier = PlainClassifier(Classifier(model.classifier.attention, 3, draw))
        expected.append(plain_scores(model, classifier, one.support[0], one.query[0]))
    assert_close(model.evaluate(EPISODES), torch.stack(expected))


def test_fine_tuning_with_dropout_is_the_same_alone_and_leaves_the_model_as_it_was():
    model = GSM.fitted(PARAMS, TRIAL)
    before = copy.deepcopy(model.state_dict())
    alone = torch.cat([model.evaluate(one) for one in EPISODES.split(1)])
    assert_close(model.evaluate(EPISODES), alone, atol=1e-4, rtol=0)
    assert_close(model.state_dict(), before, atol=0, rtol=0)


def test_dropout_keeps_the_mean_and_differs_between_episodes():
    kept = dropout(torch.ones(2, 4000), 0.25, episode_draws([1, 2], torch.device("cpu")))
    assert (kept == 0).float().mean() == pytest.approx(0.25, abs=0.02)
    assert kept.mean() == pytest.approx(1, abs=0.03)
    assert not kept[0].equal(kept[1])


@pytest.mark.parametrize(
    ("name", "expected"),
    [("enzymes", [{1, 6}, {3}, {5}]), ("triangles", [{1}, {3}, {4, 6, 7, 8, 9}])],
)
def test_super_classes_are_those_of_the_released_prototypes(name, expected, real_dataset):
    trial = Trial(real_dataset(name), Setting(way=2, shot=5), seed=0)
    found = super_classes(trial.dataset.inputs, trial.training(None, None, "cpu"), 3)
    pairs = list(zip(trial.split.train, found, strict=True))
    assert [{label for label, at in pairs if at == group} for group in range(3)] == expected
