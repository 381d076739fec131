"""The keys of a [data] table, for each format, and which files they lead to."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict

from fsbench.data.dataset import Task
from fsbench.data.folders import data_folder
from fsbench.data.graphs import Graph, GraphSet
from fsbench.data.readers.common import reading
from fsbench.data.readers.csv_graph import read_csv_graph
from fsbench.data.readers.gin_text import read_gin_text
from fsbench.data.readers.gpn import read_gpn
from fsbench.data.readers.npz import read_npz
from fsbench.data.readers.tu import read_tu
from fsbench.errors import UserError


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


class Csv(DataFormat):
    path: str = "."
    nodes: str | None = None
    edges: str | None = None
    encoding: str = "utf-8"
    ignore: list[str] = []
    text: list[str] | str = []

    def read(self, folder: Path) -> Contents:
        path = self.location(folder)
        if not path.is_dir():
            raise UserError(
                f"`path` must be the folder that holds the nodes and edges, not {path}."
            )
        nodes = path / self.nodes if self.nodes else _only(path, "nodes", r"^nodes\.", "node|label")
        patterns = r"^edges\.", "edge", r"\.(csv|tsv|txt)$"
        edges = path / self.edges if self.edges else _only(path, "edges", *patterns, but=nodes)
        graph, labels, ids, texts = read_csv_graph(
            nodes, edges, self.encoding, self.ignore, self.text
        )
        return Contents(graph, labels, ids=ids, texts=texts)


class Npz(DataFormat):
    def read(self, folder: Path) -> Contents:
        return Contents(*read_npz(self.location(folder)))


class Gpn(DataFormat):
    def read(self, folder: Path) -> Contents:
        """`path` is a folder with one dataset, or the start of its three files' names."""
        stem = (folder / self.path).name
        path = folder / self.path if (folder / self.path).is_dir() else (folder / self.path).parent
        start = "" if path == folder / self.path else f"^{re.escape(stem)}"
        endings = "_network", "_train.mat", "_test.mat"
        dataset = read_gpn(*(_only(path, "path", f"{start}{ending}$") for ending in endings))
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
        return Contents(*read_gin_text(path), split)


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
    "npz": Npz,
    "gpn": Gpn,
    "gin-text": GinText,
    "tu": Tu,
    "pyg": Pyg,
}


def _only(folder: Path, key: str, *patterns: str, but: Path | None = None) -> Path:
    """The one file that matches the first pattern that any file matches."""
    # Office programs leave lock files beside those that are open.
    files = [file for file in sorted(folder.glob("[!.~]*")) if file.is_file() and file != but]
    for pattern in patterns:
        found = [file for file in files if re.search(pattern, file.name, re.IGNORECASE)]
        if len(found) == 1:
            return found[0]
        if found:
            names = " and ".join(file.name for file in found)
            raise UserError(f"{folder} holds {names}. Say which is meant, with `{key}`.")
    wanted = patterns[0].strip("^$").replace("\\.", ".")
    raise UserError(f"{folder} has no file with '{wanted}' in its name. Add one, or set `{key}`.")
