"""The keys of a [data] table, for each format, and which files they lead to."""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, PositiveInt, field_validator

from fsbench.data.dataset import Task
from fsbench.data.folders import data_folder
from fsbench.data.graphs import Graph, GraphSet
from fsbench.data.own.classes import label_text
from fsbench.data.readers.arrays import USUAL_NAMES
from fsbench.data.readers.columns import EDGE_HEADINGS, NODE_HEADINGS
from fsbench.data.readers.common import noted, reading, unused_files
from fsbench.data.readers.csv_graph import EDGE_LAYOUTS, TableKeys, read_csv_graph
from fsbench.data.readers.gin_text import read_gin_text
from fsbench.data.readers.gpn import read_gpn
from fsbench.data.readers.mat import read_mat
from fsbench.data.readers.npz import read_npz
from fsbench.data.readers.ogb import OgbFolder
from fsbench.data.readers.tu import read_tu
from fsbench.errors import UserError
from fsbench.names import resolve
from fsbench.validation import respelled

NODE_FILES = r"^nodes\.", "node|label", r"\.content$"
EDGE_FILES = r"^edges\.", "edge", r"\.(cites|adjlist)$", r"\.(csv|tsv|txt)$", r"^adj|\.mtx$"


class Contents(NamedTuple):
    inputs: Graph | GraphSet
    labels: np.ndarray  # text, where "" is no label, or numbers, where -1 is
    split: dict[str, Any] | None = None  # if the files come with one
    ids: np.ndarray | None = None  # if the files name the examples
    texts: list[str] | None = None


class DataFormat(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    format: str
    path: str
    split: dict[str, Any] | None = None
    generated: bool = False
    text_model: str | None = None
    unlabelled: list[str | int] | str | int | None = None

    @property
    def no_labels(self) -> tuple[str, ...] | None:
        """The labels that mean none, if the table says."""
        if self.unlabelled is None:
            return None
        given = self.unlabelled if isinstance(self.unlabelled, list) else [self.unlabelled]
        return tuple(map(label_text, given))

    def task(self, folder: Path) -> Task:
        return "node"

    def is_generated(self) -> bool:
        return self.generated

    def read(self, folder: Path) -> Contents:
        """`folder` holds the suite file."""
        raise NotImplementedError

    def location(self, folder: Path) -> Path:
        # A suite written on Windows may have backslashes.
        path = folder / Path(self.path.replace("\\", "/")).expanduser()
        if not path.exists():
            raise UserError(f"There is no file or folder {path}.")
        return path


class TableFormat(DataFormat):
    columns: dict[str, str | PositiveInt] = {}
    ignore: list[str] = []
    text: list[str] | str = []

    @field_validator("columns")
    @classmethod
    def _known_roles(cls, columns: dict[str, Any]) -> dict[str, Any]:
        return respelled(columns, NODE_HEADINGS | EDGE_HEADINGS, "key of `columns`")

    @property
    def table_keys(self) -> TableKeys:
        return TableKeys(self.columns, self.ignore, self.text)


class Csv(TableFormat):
    path: str = "."
    nodes: str | None = None
    edges: str | None = None
    features: str | None = None
    edge_layout: str | None = None
    encoding: str = "utf-8"

    @field_validator("edge_layout")
    @classmethod
    def _known_layout(cls, layout: str) -> str:
        return resolve(layout, EDGE_LAYOUTS, "`edge_layout`")

    def read(self, folder: Path) -> Contents:
        path = self.location(folder)
        if not path.is_dir():
            raise UserError(
                f"`path` must be the folder that holds the nodes and edges, not {path}."
            )
        nodes, edges, features = (
            path / name.replace("\\", "/") if name else None
            for name in (self.nodes, self.edges, self.features)
        )
        nodes = nodes or _only(path, "nodes", *NODE_FILES, but=(edges, features))
        edges = edges or _only(path, "edges", *EDGE_FILES, but=(nodes, features))
        keys = self.table_keys._replace(encoding=self.encoding, edge_layout=self.edge_layout)
        graph, labels, ids, texts = read_csv_graph(nodes, edges, features, keys)
        advice = "" if features else 'If one holds features, say features = "its name".'
        notes = unused_files(_files(path, but=(nodes, edges, features)), advice)
        return Contents(noted(graph, *notes), labels, ids=ids, texts=texts)


class Graphml(TableFormat):
    def read(self, folder: Path) -> Contents:
        from fsbench.data.readers.graphml import read_graphml  # networkx is slow to import

        graph, labels, ids, texts = read_graphml(self.location(folder), self.table_keys)
        return Contents(graph, labels, ids=ids, texts=texts)


class ArrayFormat(DataFormat):
    keys: dict[str, str] = {}

    @field_validator("keys")
    @classmethod
    def _known_roles(cls, keys: dict[str, Any]) -> dict[str, Any]:
        return respelled(keys, USUAL_NAMES, "key of `keys`")


class Npz(ArrayFormat):
    def read(self, folder: Path) -> Contents:
        return Contents(*read_npz(self.location(folder), self.keys))


class Mat(ArrayFormat):
    def read(self, folder: Path) -> Contents:
        return Contents(*read_mat(self.location(folder), self.keys))


class Ogb(DataFormat):
    def task(self, folder: Path) -> Task:
        return "graph" if OgbFolder(self.location(folder)).has_many_graphs else "node"

    def read(self, folder: Path) -> Contents:
        return Contents(*OgbFolder(self.location(folder)).read())


class Gpn(DataFormat):
    def read(self, folder: Path) -> Contents:
        """`path` is a folder with one dataset, or the start of its three files' names."""
        stem = (folder / self.path).name
        path = folder / self.path if (folder / self.path).is_dir() else (folder / self.path).parent
        start = "" if path == folder / self.path else f"^{re.escape(stem)}"
        endings = "_network", "_train.mat", "_test.mat"
        files = (_only(path, "path", f"{start}{ending}$") for ending in endings)
        dataset = read_gpn(*files, unlabelled=self.no_labels or ())
        split = {"train": list(dataset.split.train), "test": list(dataset.split.test)}
        return Contents(dataset.inputs, dataset.labels, split, dataset.own_ids)


class GinText(DataFormat):
    def task(self, folder: Path) -> Task:
        return "graph"

    def read(self, folder: Path) -> Contents:
        path = self.location(folder)
        path = _only(path, "path", r"\.txt$") if path.is_dir() else path
        beside, split = path.with_name("train_test_classes.json"), None
        if self.split is None and beside.exists():
            with reading(beside, "a split"):
                split = dict(json.loads(beside.read_bytes()))
        graphs, labels = read_gin_text(path)
        return Contents(graphs, labels.astype(str), split)


class Tu(DataFormat):
    def task(self, folder: Path) -> Task:
        return "graph"

    def read(self, folder: Path) -> Contents:
        graphs, labels = read_tu(self.location(folder))
        return Contents(graphs, labels, ids=np.arange(len(graphs)) + 1)  # the files count from 1


class Pyg(DataFormat):
    path: str = ""
    name: str
    arguments: dict[str, Any] = {}

    def task(self, folder: Path) -> Task:
        return "node" if isinstance(self.read(folder).inputs, Graph) else "graph"

    def is_generated(self) -> bool:
        random = (
            "fake|stochastic|randompartition|explainer|bashapes|ba2motif|bamultishapes|mixhopsyn"
        )
        return self.generated or bool(re.match(random, self.name.casefold()))

    def read(self, folder: Path) -> Contents:
        # torch-geometric takes seconds to import.
        from fsbench.data.readers.pyg import read_pyg

        root = folder / self.path if self.path else data_folder() / "pyg" / self.name.casefold()
        return Contents(*read_pyg(self.name, self.arguments, root))


FORMATS: dict[str, type[DataFormat]] = {
    "csv": Csv,
    "graphml": Graphml,
    "npz": Npz,
    "mat": Mat,
    "ogb": Ogb,
    "gpn": Gpn,
    "gin-text": GinText,
    "tu": Tu,
    "pyg": Pyg,
}


def _files(folder: Path, but: Collection[Path | None]) -> list[Path]:
    # Office programs leave lock files beside those that are open.
    return [file for file in sorted(folder.glob("[!.~]*")) if file.is_file() and file not in but]


def _only(folder: Path, key: str, *patterns: str, but: Collection[Path | None] = ()) -> Path:
    """The one file that matches the first pattern that any file matches."""
    files = _files(folder, but)
    for pattern in patterns:
        found = [file for file in files if re.search(pattern, file.name, re.IGNORECASE)]
        if len(found) == 1:
            return found[0]
        if found:
            names = " and ".join(file.name for file in found)
            raise UserError(f"{folder} holds {names}. Say which is meant, with `{key}`.")
    wanted = patterns[0].strip("^$").replace("\\.", ".")
    raise UserError(f"{folder} has no file with '{wanted}' in its name. Add one, or set `{key}`.")
