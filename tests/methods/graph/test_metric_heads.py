import torch
import torch.nn.functional as F
from torch.testing import assert_close

from fsbench.methods.graph.pn import PN
from fsbench.methods.graph.relation import Relation
from tests.plain.graphs import awkward_trial

TRIAL = awkward_trial()
EPISODES = TRIAL.test_episodes.episodes


def test_pn_scores_the_distance_to_the_mean_support():
    model = PN.fitted(PN.Params(steps=2), TRIAL).eval()
    prototypes = model.encoder(EPISODES.support).mean(2)
    expected = -torch.cdist(model.encoder(EPISODES.query), prototypes)
    assert_close(model.evaluate(EPISODES), expected)


def test_relation_reads_every_pair_of_prototype_and_query():
    model = Relation.fitted(Relation.Params(steps=2), TRIAL).eval()
    support, query = (
        F.layer_norm(model.encoder(ids), [512]) for ids in (EPISODES.support, EPISODES.query)
    )
    pairs = torch.cat(torch.broadcast_tensors(support.mean(2)[:, None], query[:, :, None]), dim=3)
    expected = model.relation.output(model.relation.hidden(pairs).relu())[..., 0]
    assert_close(model.evaluate(EPISODES), expected)
