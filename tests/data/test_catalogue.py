import numpy as np
import pytest

from fsbench.data.cache import cached
from fsbench.data.catalogue import CATALOGUE
from fsbench.data.folders import cache_folder
from fsbench.data.generated import generate_graphs
from fsbench.data.graphs import Graph

SPLITS = {
    "letter-high": (11, 0, 4),
    "enzymes": (4, 0, 2),
    "triangles": (7, 0, 3),
    "reddit-12k": (7, 0, 4),
    "clothing-20": (10, 5, 5),
    "coauthor-cs": (5, 5, 5),
    "coil-del": (64, 16, 20),
    "stacks": (60, 20, 29),
    "wordnet": (25, 8, 12),
    "ud-ewt": (25, 8, 12),
}


@pytest.mark.parametrize("name", SPLITS)
def test_real_datasets_have_their_published_counts(real_dataset, name):
    dataset = real_dataset(name)
    split, adjacency = dataset.split, dataset.inputs.adjacency
    assert dataset.counts == CATALOGUE[name].expected
    assert (len(split.train), len(split.validation), len(split.test)) == SPLITS[name]
    assert sorted(split.train + split.validation + split.test) == list(dataset.members)
    assert (adjacency != adjacency.T).nnz == 0
    assert not adjacency.diagonal().any()


@pytest.mark.parametrize(
    ("name", "fingerprint", "non_zeros", "unlabelled", "example", "label"),
    [
        ("stacks", "5a01e96ed7b5c203", 300_660, 6, "00DV", "algebra"),
        ("wordnet", "8d5fbe3aadc6a969", 691_593, 0, "00001740-n", "noun.Tops"),
        ("ud-ewt", "9c6a22e01b6477d3", 192_565, 21, "email-enronsent23_13-0001:1", "nsubj"),
    ],
)
def test_our_constructions_are_pinned_and_keep_their_sources_names(
    real_dataset, name, fingerprint, non_zeros, unlabelled, example, label
):
    dataset = real_dataset(name)
    assert (dataset.fingerprint, dataset.inputs.features.nnz) == (fingerprint, non_zeros)
    assert (dataset.labels < 0).sum() == unlabelled
    assert dataset.class_name(dataset.labels[dataset.positions([example])[0]]) == label


def test_coil_del_is_pinned(real_dataset):
    assert real_dataset("coil-del").fingerprint == "dec1f6bbad80b8c8"


def test_only_the_npz_datasets_are_made_binary(real_dataset):
    assert real_dataset("coauthor-cs").inputs.features.max() == 1
    assert real_dataset("clothing-20").inputs.features.max() == 99
    assert (real_dataset("clothing-20").inputs.degrees == 0).sum() == 802


def test_generated_datasets_are_labelled_and_repeatable():
    generated = {name: source for name, source in CATALOGUE.items() if not source.files}
    assert all(source.generated for source in generated.values())
    assert all(
        source.load().fingerprint == source.load().fingerprint for source in generated.values()
    )
    counts = generated["synthetic-large"].load().counts
    assert (counts.examples, counts.features, counts.classes) == (42_318, 8_669, 167)


def test_a_fingerprint_follows_the_graph_and_not_its_spelling():
    def fingerprint(edges, features):
        return Graph.from_edges(*np.array(edges).T, features).fingerprint

    plain = fingerprint([(0, 1), (1, 2)], np.eye(3))
    assert fingerprint([(2, 1), (1, 0), (0, 1), (2, 2)], np.eye(3, dtype=int)) == plain
    assert fingerprint([(0, 1), (0, 2)], np.eye(3)) != plain
    assert fingerprint([(0, 1), (1, 2)], 2 * np.eye(3)) != plain


@pytest.fixture
def graphs(tmp_path, monkeypatch):
    monkeypatch.setenv("FSBENCH_CACHE", str(tmp_path / "cache"))
    return generate_graphs(classes=(2, 0, 2), per_class=2).inputs


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:900] + b"\xff" + b[901:]],
    ids=["emptied", "truncated", "one byte changed"],
)
def test_the_cache_is_used_and_a_damaged_entry_is_rebuilt(graphs, damage):
    calls = []

    def read():
        [array] = cached(graphs, "x", lambda: calls.append(1) or [np.arange(500)])
        assert array.tolist() == list(range(500))

    read(), read()
    assert len(calls) == 1
    [entry] = cache_folder().rglob("*.npz")
    entry.write_bytes(damage(entry.read_bytes()))
    read(), read()
    assert len(calls) == 2


def test_two_workers_may_fill_the_cache_at_once(graphs):
    def compute_while_a_rival_does():
        return cached(graphs, "x", lambda: [np.arange(3)])

    assert cached(graphs, "x", compute_while_a_rival_does)[0].tolist() == [0, 1, 2]
    assert [file.name for file in cache_folder().rglob("*") if file.is_file()] == ["x.npz"]
    assert cached(graphs, "x", list)[0].tolist() == [0, 1, 2]


def test_a_cache_that_cannot_be_written_is_done_without(graphs):
    cache_folder().write_text("a file in the way")
    assert cached(graphs, "x", lambda: [np.arange(2)])[0].tolist() == [0, 1]
