import duckdb
import pytest
import torch

import fsbench
from tests.support import DATABASE, write_suite

pytestmark = pytest.mark.usefixtures("cli")


def test_every_exported_name_exists():
    assert sorted(fsbench.__all__) == sorted(
        name for names in fsbench._HOMES.values() for name in names
    )
    assert all(callable(getattr(fsbench, name)) for name in fsbench.__all__)


def test_evaluate_gives_the_episodes_that_a_suite_stores():
    suite = write_suite(methods=["protonet"], seeds=[3], extra="[params.protonet]\nsteps = 5")
    table = fsbench.run(suite)
    stored = fsbench.results().sort_values("episode")
    setting = {"way": 3, "shot": 2, "episodes": 5, "seed": 3}
    direct = fsbench.evaluate("ProtoNet", "synthetic-nodes", params={"steps": 5}, **setting)
    assert direct.macro_f1.tolist() == stored.macro_f1.tolist()
    assert table["mean"].item() == pytest.approx(100 * direct.accuracy.mean())
    assert fsbench.draw_episodes("synthetic-nodes", **setting).hash == stored.episodes_hash.iloc[0]
    # A connection left open would refuse this one.
    duckdb.connect(DATABASE).close()


def test_mistakes_raise_user_errors():
    with pytest.raises(fsbench.UserError, match="classifies graphs"):
        fsbench.evaluate("pn", "synthetic-nodes", way=2, shot=1)
    with pytest.raises(fsbench.UserError, match="`shots` holds 0"):
        fsbench.draw_episodes("synthetic-nodes", way=2, shot=0)


def test_torch_geometric_views_hold_the_same_graphs():
    graph = fsbench.load_dataset("synthetic-nodes").inputs
    data = fsbench.to_data(graph)
    assert (data.x.numpy() == graph.features.toarray()).all()
    assert torch.equal(fsbench.to_data(graph, sparse=True).x.to_dense(), data.x)
    assert data.edge_index[0].bincount(minlength=len(graph)).tolist() == graph.degrees.tolist()

    graphs = fsbench.load_dataset("synthetic-graphs").inputs
    batch = fsbench.Batches(graphs, "attributes")(torch.tensor([[5, 2], [5, 0]]))
    assert [one.num_edges // 2 for one in batch.to_data_list()] == graphs.edge_counts[
        [5, 2, 5, 0]
    ].tolist()
    assert (batch.x[batch.batch == 1].numpy() == graphs.attributes[graphs.graph_of_node == 2]).all()
