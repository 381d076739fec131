"""Generators of artificial datasets. Their scores say nothing about real data."""

import numpy as np
from scipy import sparse

from fsbench.data.dataset import Dataset, Split
from fsbench.data.graphs import Graph, GraphSet, canonical, undirected


def generate_nodes(
    *,
    classes: tuple[int, int, int],
    nodes: int,
    features: int,
    words: int = 24,
    signal: float = 0.22,
    degree: float = 4.0,
    homophily: float = 0.6,
) -> Dataset:
    """Bags of words on a graph whose edges mostly stay within a class.

    A `signal` share of a node's words comes from its class's topic. The rest come from a style
    that is unrelated to the class and has other words, so a method gains by learning to ignore it.
    """
    rng = np.random.default_rng(0)
    class_count, style_count, topic_size = sum(classes), 12, 12
    weights = rng.uniform(1, 2.5, class_count)
    labels = rng.choice(class_count, nodes, p=weights / weights.sum())

    telling = features // 6
    topics = rng.integers(telling, size=(class_count, topic_size))
    styles = rng.integers(telling, features, size=(style_count, features // 8))
    on_topic = topics[labels[:, None], rng.integers(topic_size, size=(nodes, words))]
    style = rng.integers(style_count, size=(nodes, 1))
    off_topic = styles[style, rng.integers(styles.shape[1], size=(nodes, words))]
    bags = np.where(rng.random((nodes, words)) < signal, on_topic, off_topic)
    positions = np.repeat(np.arange(nodes), words), bags.ravel()
    counts = sparse.coo_array((np.ones(bags.size), positions), (nodes, features))

    sources = rng.integers(nodes, size=round(nodes * degree / 2))
    sizes = np.bincount(labels)
    first, size = (sizes.cumsum() - sizes)[labels[sources]], sizes[labels[sources]]
    classmates = np.argsort(labels, kind="stable")[first + rng.integers(size)]
    strangers = rng.integers(nodes, size=len(sources))
    targets = np.where(rng.random(len(sources)) < homophily, classmates, strangers)
    graph = Graph(undirected(sources, targets, nodes), canonical(counts))
    return Dataset(graph, labels, _consecutive(classes))


def generate_graphs(
    *,
    classes: tuple[int, int, int],
    per_class: int,
    sizes: tuple[int, int] = (10, 20),
    chances: np.ndarray | None = None,
) -> Dataset:
    """Graphs grown node by node, whose classes differ in how they grow and not in size.

    A class has its own chances that a new node joins the first node, closes a triangle, and gains
    a random edge: `chances`, [classes, 3], which are random unless given. Tags are noise.
    Attributes are the first two chances, with noise.
    """
    rng = np.random.default_rng(0)
    if chances is None:
        chances = rng.random((sum(classes), 3)) * [0.7, 1, 1]
    labels = rng.permutation(np.repeat(np.arange(sum(classes)), per_class))
    node_counts = rng.integers(*sizes, size=len(labels), endpoint=True)
    offsets = np.concatenate([[0], node_counts.cumsum()])
    edges = [
        offset + _grow(size, chances[label], rng)
        for offset, size, label in zip(offsets[:-1], node_counts, labels, strict=True)
    ]
    nodes = offsets[-1]
    sources, targets = np.concatenate(edges).T
    attributes = rng.normal(np.repeat(chances[labels, :2], node_counts, axis=0), 0.5)
    tags = rng.integers(3, size=nodes)
    graphs = GraphSet(undirected(sources, targets, nodes), offsets, tags, attributes.astype("f4"))
    return Dataset(graphs, labels, _consecutive(classes))


def _grow(size: int, chances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    parents, edges = [0], []
    for node in range(1, size):
        joins_hub, closes_triangle, gains_edge = rng.random(3) < chances
        earlier, other = rng.integers(node, size=2)
        parents.append(0 if joins_hub else earlier)
        edges.append((node, parents[node]))
        if closes_triangle:
            edges.append((node, parents[parents[node]]))
        if gains_edge:
            edges.append((node, other))
    return np.array(edges)


def _consecutive(classes: tuple[int, int, int]) -> Split:
    train, validation, test = np.split(np.arange(sum(classes)), np.cumsum(classes[:2]))
    return Split.of(train, validation, test)
