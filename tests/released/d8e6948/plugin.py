"""Plug-ins that use every name and member which the release's manual gives."""

import torch

import fsbench


class Nodes(fsbench.NodeMethod):
    name = "old-nodes"
    title = "Old nodes"
    citation = "A test of fsbench"
    version = 3

    class Params(fsbench.EpisodicParameters):
        steps: int = 4
        validate_every: int = 2
        width: int = 16

    def fit(self, graph: fsbench.Graph, training: fsbench.Training):
        assert fsbench.to_data(graph, sparse=True).num_edges == graph.degrees.sum()
        propagation = fsbench.symmetric(graph.adjacency)
        self.encoder = fsbench.GCN(propagation, graph.features, [self.params.width], "glorot")
        fsbench.train(self, self.loss, training, self.params)

    def loss(self, training):
        return fsbench.query_loss(self.predict, training.episodes())

    def predict(self, episodes: fsbench.Episodes):
        return fsbench.prototype_scores(*episodes.separate(self.encoder(episodes.examples)))


class Graphs(fsbench.GraphMethod):
    """It has a training loop of its own."""

    name = "old-graphs"
    transductive = True

    class Params(fsbench.Parameters):
        rounds: int = 2

    def fit(self, graphs: fsbench.GraphSet, training: fsbench.Training):
        assert len(graphs.tags) == len(graphs.attributes) == graphs.offsets[-1]
        assert fsbench.Batches(graphs, "degree")(torch.tensor([0, 1])).num_graphs == 2
        assert len(training.examples) == len(training.labels) <= len(training.pool)
        assert training.labels.max() + 1 == training.class_count
        self.encoder = fsbench.GIN(graphs, "degree").to(self.device)
        optimizer = torch.optim.SGD(self.parameters(), 1e-6)
        for _ in range(self.params.rounds):
            batch = training.episodes(int(training.rng.integers(1, 3)))
            assert batch.episodes.support.shape[1:] == (training.way, training.shot)
            assert batch.answers.shape[1] == batch.classes.shape[1] * training.query
            optimizer.zero_grad()
            fsbench.query_loss(self.predict, batch).backward()
            optimizer.step()
            assert self.evaluate(batch.episodes).isfinite().all()
            if training.can_validate:
                assert 0 <= training.validate() <= 1

    def predict(self, episodes):
        assert len(episodes.seeds) == len(episodes.query)
        return fsbench.prototype_scores(*episodes.separate(self.encoder(episodes.examples)))


class Broken(fsbench.NodeMethod):
    name = "old-broken"
    control = True
    uses_labels = False

    def fit(self, graph, training):
        raise fsbench.UserError("It fails on purpose.")

    def predict(self, episodes):
        raise NotImplementedError
