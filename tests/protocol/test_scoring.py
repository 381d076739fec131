import numpy as np
import pytest
import torch
from sklearn.metrics import accuracy_score, f1_score

from fsbench.protocol.episodes import draw_episodes
from fsbench.protocol.scoring import BadScores, score


@pytest.fixture(scope="module")
def labelled():
    members = dict(enumerate(np.arange(100).reshape(5, 20)))
    return draw_episodes(members, np.random.default_rng(0), count=300, way=4, shot=1, query=5)


def test_scores_agree_with_scikit_learn(labelled):
    table = torch.randn(100, 4, generator=torch.Generator().manual_seed(0))
    outcome = score(lambda episodes: table[episodes.query], labelled)
    predicted = table[labelled.episodes.query].argmax(2)
    for index in (0, 1, 299):
        pair = labelled.answers[index], predicted[index]
        assert outcome.accuracy[index] == pytest.approx(accuracy_score(*pair))
        assert outcome.macro_f1[index] == pytest.approx(f1_score(*pair, average="macro"))


def test_ties_are_broken_evenly_and_repeatably(labelled):
    def first_two_tie(episodes):
        return torch.tensor([1.0, 1, 0, 0]).expand(*episodes.query.shape, 4)

    confusion = score(first_two_tie, labelled).confusion
    assert confusion.sum((0, 1)) / confusion.sum() == pytest.approx([0.5, 0.5, 0, 0], abs=0.03)
    assert (confusion == score(first_two_tie, labelled).confusion).all()


@pytest.mark.parametrize(
    ("shape", "value", "message"),
    [((20, 4), np.nan, "NaN"), ((20, 4), np.inf, "NaN"), ((4, 20), 0, "shape")],
)
def test_bad_scores_are_refused(labelled, shape, value, message):
    with pytest.raises(BadScores, match=message):
        score(lambda episodes: torch.full((len(episodes), *shape), value), labelled)
