import numpy as np
import pytest
from scipy.linalg import block_diag

from fsbench.data.graphs import undirected
from fsbench.nn.graphs.neighbours import NOBODY
from fsbench.nn.graphs.propagation import row_normalized
from fsbench.nn.graphs.subgraphs import Subgraphs, induce, selection

# Random edges, and node 30 alone.
MATRIX = row_normalized(undirected(*np.random.default_rng(0).integers(30, size=(2, 60)), nodes=31))


def members(subgraphs):
    return [subgraphs.nodes[subgraphs.owners == index] for index in range(len(subgraphs.centres))]


@pytest.mark.parametrize("most", [None, 4])
@pytest.mark.parametrize("radius", [1, 2])
def test_subgraphs_are_induced_by_the_nodes_within_reach(radius, most):
    centres, dense = np.array([7, 30, 3, 7]), MATRIX.toarray()
    subgraphs = Subgraphs.around(centres, MATRIX, radius, most)
    assert (subgraphs.nodes[subgraphs.centres] == centres).all()
    for centre, nodes in zip(centres, members(subgraphs), strict=True):
        reach = set(np.flatnonzero(np.linalg.matrix_power(dense, radius)[centre]))
        if most and len(reach) > most:
            assert set(nodes) <= reach
            assert len(nodes) in (most, most + 1)
        else:
            assert set(nodes) == reach
    blocks = [dense[np.ix_(nodes, nodes)] for nodes in members(subgraphs)]
    assert (subgraphs.edges.toarray() == block_diag(*blocks)).all()
    propagated = subgraphs.edges @ subgraphs.nodes
    assert subgraphs.reading(subgraphs.nodes, 31) @ np.arange(31) == pytest.approx(propagated)
    means = [propagated[subgraphs.owners == owner].mean() for owner in range(4)]
    assert subgraphs.mean_after_propagation @ subgraphs.nodes == pytest.approx(means)


def test_a_sample_depends_on_its_centre_and_the_seed_alone():
    def sample(centres, seed):
        return members(Subgraphs.around(np.array(centres), MATRIX, 2, 4, seed))[-1].tolist()

    assert sample([7], seed=0) == sample([3, 5, 7], seed=0) != sample([7], seed=1)


@pytest.mark.parametrize("table", [0, 1000], ids=["by search", "by table"])
def test_members_may_come_in_any_order_and_with_gaps(table, monkeypatch):
    monkeypatch.setattr("fsbench.nn.graphs.subgraphs.TABLE_PER_LOOKUP", table)
    groups = np.random.default_rng(0).permuted(np.tile(np.arange(31), (3, 1)), axis=1)[:, :12]
    groups[0, 0] = groups[1, 4:6] = groups[2, 9:] = NOBODY
    padded = np.pad(MATRIX.toarray(), (0, 1))  # NOBODY indexes the added zeros
    edges = induce(MATRIX, groups.ravel(), np.arange(3).repeat(12))
    assert (edges.toarray() == block_diag(*(padded[np.ix_(row, row)] for row in groups))).all()
    rows = selection(groups.ravel(), 31) @ MATRIX
    assert (rows.toarray() == padded[groups.ravel(), :31]).all()
