"""The `raw` folder of an Open Graph Benchmark dataset: gzipped tables without headers."""

from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd

from fsbench.data.graphs import Graph, GraphSet
from fsbench.data.limits import check_limits
from fsbench.data.readers.arrays import array_labels
from fsbench.data.readers.common import noted, reading, unpacked, unused_files, whole_numbers
from fsbench.errors import UserError


class OgbFolder:
    def __init__(self, path: Path) -> None:
        """`path` is that folder, or the one above it."""
        self._raw = path / "raw" if (path / "raw").is_dir() else path
        self._files = {file.name.split(".")[0]: file for file in sorted(self._raw.glob("[!.]*"))}
        self.has_many_graphs = "graph-label" in self._files

    def read(self) -> tuple[Graph | GraphSet, np.ndarray]:
        label = "graph-label" if self.has_many_graphs else "node-label"
        if missing := [name for name in ("edge", label) if name not in self._files]:
            raise UserError(
                f"{self._raw} has no {missing[0]}.csv.gz. Give the folder of an OGB dataset that "
                "has one type of node, and classes."
            )
        with reading(self._raw, "an OGB dataset"):
            labels = array_labels(self._table(label), label)
            pairs = whole_numbers(self._table("edge"), "edge").reshape(-1, 2)
            sizes = self._counts("num-node-list", len(labels))
            edge_counts = self._counts("num-edge-list", len(pairs))
            features = self._table("node-feat") if "node-feat" in self._files else None
            inputs = self._inputs(pairs, sizes, edge_counts, features)
            if len(labels) != len(inputs):
                raise ValueError(f"{label} has {len(labels):,} rows, for {len(inputs):,} examples")
        used = "edge", label, "num-node-list", "num-edge-list", "node-feat"
        notes = unused_files(file for name, file in self._files.items() if name not in used)
        if (self._raw.parent / "split").is_dir():
            notes += (
                "OGB's split of the examples is not used, since `split` divides the classes.",
            )
        return noted(inputs, *notes), labels

    def _inputs(
        self, pairs: np.ndarray, sizes: np.ndarray, edges: np.ndarray, features: np.ndarray | None
    ) -> Graph | GraphSet:
        check_limits(nodes=(nodes := int(sizes.sum())))
        if len(sizes) != len(edges) or edges.sum() != len(pairs):
            raise ValueError(
                f"num-edge-list does not count the {len(pairs):,} edges, graph by graph"
            )
        if features is not None and len(features) != nodes:
            raise ValueError(f"node-feat has {len(features):,} rows, for {nodes:,} nodes")
        if (outside := pairs.max(1, initial=0) >= sizes.repeat(edges)).any():
            raise ValueError(f"row {outside.argmax() + 1} of edge has a node that its graph lacks")
        # Each graph counts its own nodes from 0.
        offsets = np.concatenate([[0], sizes.cumsum()])
        sources, targets = pairs.T + offsets[:-1].repeat(edges)
        features = np.empty((nodes, 0)) if features is None else features
        if self.has_many_graphs:
            return GraphSet.from_edges(sources, targets, offsets, np.zeros(nodes, int), features)
        return Graph.from_edges(sources, targets, features)

    def _counts(self, name: str, default: int) -> np.ndarray:
        if name not in self._files and not self.has_many_graphs:
            return np.array([default])
        return whole_numbers(self._table(name), name, least=int(name == "num-node-list"))

    def _table(self, name: str) -> np.ndarray:
        path = self._files.get(name, self._raw / f"{name}.csv.gz")
        with reading(path, "a table of numbers with commas and no header"):
            content = BytesIO(unpacked(path).rstrip(b"\r\n"))
            # An empty line of labels is an example without one.
            keep = name.endswith("label")
            table = pd.read_csv(content, header=None, dtype=float, skip_blank_lines=not keep)
            if name == "edge" and table.shape[1] != 2:
                raise ValueError(f"it has {table.shape[1]} columns, and an edge has two ends")
            return np.asarray(table)
