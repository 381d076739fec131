"""Generated datasets in the layouts of the real files, with the oddities that those can hold."""

import numpy as np
from scipy import io, sparse

from fsbench.data.generated import generate_nodes


def untidy_graph(nodes, edges, features, classes):
    """Features, labels, and pairs with repeats and self-loops. Class 0 has only 3 nodes."""
    dataset = generate_nodes(
        classes=(classes, 0, 0), nodes=nodes, features=features, degree=3 * edges / nodes
    )
    rng = np.random.default_rng(0)
    pairs = np.stack(sparse.triu(dataset.inputs.adjacency).nonzero(), axis=1)
    # The last node is left without edges.
    pairs = rng.permutation(pairs[(pairs != nodes - 1).all(axis=1)])[:edges]
    labels = dataset.labels.copy()
    labels[np.flatnonzero(labels == 0)[3:]] = 1
    untidy = np.concatenate([pairs, pairs[:, ::-1], pairs[:9], [[4, 4], [7, 7]]])
    return dataset.inputs.features, labels, untidy


def write_gpn(network, train, test, features, labels, pairs, test_classes):
    network.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(network, pairs, "%d", "\t")
    shuffled = np.random.default_rng(0).permutation(len(labels))
    in_test = labels[shuffled] < test_classes
    for path, ids in ((train, shuffled[~in_test]), (test, shuffled[in_test])):
        attributes = sparse.csc_array(features[ids], dtype=float)
        io.savemat(
            path, {"Index": ids[None], "Attributes": attributes, "Label": labels[ids, None] * 1.0}
        )


def write_npz(path, features, labels, pairs, replaced=()):
    path.parent.mkdir(parents=True, exist_ok=True)
    adjacency = sparse.csr_array((np.ones(len(pairs)), pairs.T), (len(labels), len(labels)))
    parts = {
        f"{name}_{part}": getattr(matrix, part)
        for name, matrix in (("adj", adjacency), ("attr", features))
        for part in ("data", "indices", "indptr", "shape")
    }
    np.savez(path, **{**parts, "labels": labels, "pickled": np.array({"a": 1}), **dict(replaced)})
