"""The built-in datasets: where each comes from, and how its classes are split."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from fsbench.data.builders.common import Recipe, built_once
from fsbench.data.builders.stacks import stacks
from fsbench.data.builders.treebank import treebank
from fsbench.data.builders.wordnet import wordnet
from fsbench.data.dataset import Counts, Dataset, Split
from fsbench.data.download import RemoteFile
from fsbench.data.generated import generate_graphs, generate_nodes
from fsbench.data.graphs import canonical
from fsbench.data.readers.common import reading
from fsbench.data.readers.gin_text import read_gin_text
from fsbench.data.readers.gpn import NodeFile, assemble, read_gpn, read_network, read_nodes
from fsbench.data.readers.npz import read_npz
from fsbench.data.readers.tu import read_tu
from fsbench.data.source import Source

GSM = "chauhanjatin10/GraphsFewShot/95dc34d2af7f9ab0968fa5c30ea74f6ebab3fc58/datasets"
GPN = "kaize0409/GPN_Graph-Few-shot/40ef635aa2a81f175e56c5588e1d50688f6aa85e"
GRAPH2GAUSS = "abojchevski/graph2gauss/240248289d38c22ba28ea8e56b7d6873e291499b/data"
GNN_BENCHMARK = "shchur/gnn-benchmark/1e72912a0810cdf27ae54fd589a3b43358a2b161/data"
STACKS = "stacks/stacks-project/4ac4815d5a00dc2eacab7824cf4e4baafe2773ac"
WORDNET = "globalwordnet/english-wordnet/3c511bbd021c9d11093918f062b956245820eb19/src/yaml"
EWT = "UniversalDependencies/UD_English-EWT/4c89b5833a70aa5ed3a00bad2f23f57992cc7df8"
GRAPH_NN = "bknyaz/graph_nn/72eaa1c6bd70a90fde772ad4a21049ccd6bc97a2/data"

# In the form that `sha256sum --check` reads from within the data folder.
CHECKSUMS = {
    name: sha256
    for sha256, name in map(
        str.split, Path(__file__).with_name("checksums.txt").read_text().splitlines()
    )
}


def _file(name: str, location: str) -> RemoteFile:
    return RemoteFile(name, location, CHECKSUMS[name])


def _folder(folder: str, location: str) -> tuple[RemoteFile, ...]:
    names = [name for name in CHECKSUMS if name.startswith(f"{folder}/")]
    return tuple(_file(name, location + name.removeprefix(folder)) for name in names)


def _gpn_files(stem: str, *endings: str) -> tuple[RemoteFile, ...]:
    names = [f"few_shot_data/{stem}_{ending}" for ending in endings]
    return tuple(_file(name, f"{GPN}/{name}") for name in names)


def _build_graphs(path: Path, *, test: tuple[int, ...]) -> Dataset:
    graphs, labels = read_gin_text(path)
    return Dataset(graphs, labels, Split.of(np.setdiff1d(labels, test), (), test))


def _build_coil_del(path: Path) -> Dataset:
    graphs, labels = read_tu(path)
    split = Split.of(range(1, 65), range(65, 81), range(81, 101))  # Crisostomi et al., LoG 2022
    return Dataset(graphs, labels.astype(np.int64), split, own_ids=np.arange(len(graphs)) + 1)


def _build_edges(network: Path) -> Dataset:
    no_nodes = NodeFile(np.empty(0, int), canonical(np.empty((0, 0))), np.empty(0, int))
    return assemble(read_network(network), [no_nodes], Split((), (), ()))


def _build_induced(network: Path, nodes: Path, *, split: Split) -> Dataset:
    pairs, part = read_network(network), read_nodes(nodes)
    with reading(nodes, "a graph's nodes"):
        induced = assemble(pairs[np.isin(pairs, part.ids).all(axis=1)], [part], split)
    # Its nodes go by position, as in the other built-in datasets.
    return replace(induced, own_ids=None)


def _build_binary_npz(path: Path, *, split: Split) -> Dataset:
    graph, labels = read_npz(path)
    # As PyTorch Geometric, and so TEG, reads these two datasets.
    return Dataset(replace(graph, features=canonical(graph.features > 0)), labels, split)


def _graphs(name: str, title: str, stem: str, counts: Counts, test: tuple[int, ...]) -> Source:
    return Source(
        name=name,
        title=title,
        task="graph",
        credit="Chauhan, Nathani and Kaul, ICLR 2020; from TUDataset, Morris et al. 2020",
        files=(_file(f"{stem}/{stem}.txt", f"{GSM}/{stem}/{stem}.txt"),),
        build=partial(_build_graphs, test=test),
        expected=counts,
    )


def _gpn(name: str, title: str, stem: str, counts: Counts, holdout: int) -> Source:
    edges_only = Source(
        name=name,
        title=title,
        task="node",
        credit="Ding et al., CIKM 2020",
        files=_gpn_files(stem, "network"),
        build=_build_edges,
        expected=counts._replace(features=0, classes=0),
    )
    return replace(
        edges_only,
        files=_gpn_files(stem, "network", "train.mat", "test.mat"),
        build=partial(read_gpn, holdout=holdout),
        expected=counts,
        edges_only=edges_only,
    )


def _constructed(name: str, location: str, recipe: Recipe, counts: Counts, credit: str) -> Source:
    return Source(
        name=name,
        title=name,
        task="node",
        credit=f"Built by fsbench from {credit}",
        files=_folder(name, location),
        build=partial(built_once, recipe),
        expected=counts,
    )


def _generated(name: str, build: partial[Dataset]) -> Source:
    return Source(
        name=name,
        title=name,
        task="graph" if build.func is generate_graphs else "node",
        credit="Generated by fsbench",
        build=build,
        generated=True,
    )


# fmt: off
_CORA_FULL_SPLIT = Split(
    (3, 8, 17, 20, 21, 24, 25, 26, 28, 32, 35, 36, 37, 38, 40, 42, 44, 47, 52, 55, 57, 62, 63, 67,
     69),
    (2, 6, 13, 16, 18, 19, 23, 27, 31, 33, 34, 43, 46, 48, 51, 54, 60, 64, 65, 68),
    (0, 1, 4, 5, 7, 9, 10, 11, 12, 14, 15, 22, 29, 30, 39, 41, 45, 49, 50, 53, 56, 58, 59, 61, 66),
)
_CLOTHING_20_SPLIT = Split(
    (2, 11, 20, 25, 30, 38, 46, 51, 55, 62), (9, 22, 31, 48, 61), (14, 28, 41, 54, 65)
)
_COAUTHOR_CS_SPLIT = Split.of(range(0, 15, 3), range(1, 15, 3), range(2, 15, 3))

_SOURCES = [
    _graphs("letter-high", "Letter-high", "Letter_high",
            Counts(2_241, 10_125, 0, 15), test=(4, 6, 8, 11)),
    _graphs("enzymes", "ENZYMES", "ENZYMES",
            Counts(600, 37_282, 0, 6), test=(2, 4)),
    _graphs("triangles", "TRIANGLES", "TRIANGLES",
            Counts(2_010, 49_349, 0, 10), test=(2, 5, 10)),
    _graphs("reddit-12k", "Reddit-12K", "Reddit",
            Counts(1_111, 734_804, 0, 11), test=(2, 4, 8, 10)),
    Source(
        name="coil-del",
        title="COIL-DEL",
        task="graph",
        credit="Riesen and Bunke 2008; from TUDataset, Morris et al. 2020",
        files=_folder("COIL-DEL", GRAPH_NN),
        build=_build_coil_del,
        expected=Counts(3_900, 211_524, 2, 100),
    ),
    Source(
        name="cora-full",
        title="Cora-full",
        task="node",
        credit="Bojchevski and Günnemann, ICLR 2018",
        files=(_file("graph2gauss/cora.npz", f"{GRAPH2GAUSS}/cora.npz"),),
        build=partial(_build_binary_npz, split=_CORA_FULL_SPLIT),
        expected=Counts(19_793, 63_421, 8_710, 70),
    ),
    _gpn("amazon-clothing", "Amazon Clothing", "Amazon_clothing",
         Counts(24_919, 91_680, 9_034, 77), holdout=17),
    # The misspelling is the source's.
    _gpn("amazon-electronics", "Amazon Electronics", "Amazon_eletronics",
         Counts(42_318, 43_556, 8_669, 167), holdout=36),
    _gpn("dblp", "DBLP", "dblp",
         Counts(40_672, 288_270, 7_202, 137), holdout=27),
    Source(
        name="clothing-20",
        title="clothing-20",
        task="node",
        credit="The 20 test classes of Amazon Clothing, Ding et al., CIKM 2020",
        files=_gpn_files("Amazon_clothing", "network", "test.mat"),
        build=partial(_build_induced, split=_CLOTHING_20_SPLIT),
        expected=Counts(9_360, 29_077, 9_034, 20),
    ),
    Source(
        name="coauthor-cs",
        title="Coauthor CS",
        task="node",
        credit="Shchur et al. 2018",
        files=(_file("npz/ms_academic_cs.npz", f"{GNN_BENCHMARK}/npz/ms_academic_cs.npz"),),
        build=partial(_build_binary_npz, split=_COAUTHOR_CS_SPLIT),
        expected=Counts(18_333, 81_894, 6_805, 15),
    ),
    _constructed("stacks", STACKS, stacks, Counts(16_859, 43_243, 1_990, 109),
                 "the Stacks Project (GNU FDL)"),
    _constructed("wordnet", WORDNET, wordnet, Counts(120_630, 148_544, 12_197, 45),
                 "Open English WordNet and Princeton WordNet (CC BY 4.0)"),
    _constructed("ud-ewt", EWT, treebank, Counts(50_241, 73_641, 3_844, 45),
                 "the English Web Treebank of Universal Dependencies (CC BY-SA 4.0)"),
    _generated("synthetic-nodes",
               partial(generate_nodes, classes=(40, 10, 12), nodes=7_500, features=600)),
    _generated("synthetic-graphs",
               partial(generate_graphs, classes=(12, 4, 4), per_class=50)),
    _generated("synthetic-large",
               partial(generate_nodes, classes=(91, 36, 40), nodes=42_318, features=8_669,
                       words=40, signal=0.12, degree=2.06)),
]
# fmt: on

CATALOGUE = {source.name: source for source in _SOURCES}
