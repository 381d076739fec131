from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from fsbench.data.graphs import Graph, canonical
from fsbench.methods.fitting import fitted
from fsbench.methods.node.propagate import Propagate
from fsbench.protocol.problem import Problem


@pytest.mark.parametrize(("hops", "signed"), [(0, False), (2, False), (1, True)])
def test_scores_are_cosines_to_the_class_means(problem, hops, signed):
    graph = problem.dataset.inputs
    x, looped = graph.features.toarray(), graph.adjacency.toarray() + np.eye(len(graph))
    x[:, 0] *= -1 if signed else 1
    dataset = replace(problem.dataset, inputs=Graph(graph.adjacency, canonical(x)))
    model = fitted(
        Propagate, Propagate.Params(hops=hops), Problem(dataset, problem.setting, seed=0)
    )

    x = normalize(x) if signed else TfidfTransformer().fit_transform(x).toarray()
    propagation = looped / np.sqrt(np.outer(looped.sum(1), looped.sum(1)))
    z = torch.tensor(normalize(np.linalg.matrix_power(propagation, hops) @ x)).float()
    episodes = problem.test_episodes.episodes
    means = z[episodes.support].mean(2)
    expected = torch.cosine_similarity(z[episodes.query][:, :, None], means[:, None], dim=3)
    torch.testing.assert_close(model.evaluate(episodes), expected)
