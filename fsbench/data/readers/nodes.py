"""A user's nodes, and finding them again in the other files."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from fsbench.data.graphs import Graph
from fsbench.data.readers.common import Edges, natural_order, noted
from fsbench.data.readers.feature_columns import feature_matrix
from fsbench.data.readers.sheet import Sheet, counts_rows, heading
from fsbench.errors import UserError
from fsbench.names import resolve_all

# The graph, and each node's label, id and text.
TableGraph = tuple[Graph, np.ndarray, np.ndarray, list[str] | None]
FEWEST_TO_JUDGE = 10


@dataclass(frozen=True)
class Nodes:
    """In the order of their table."""

    sheet: Sheet
    ids: pd.Index
    labels: np.ndarray
    features: np.ndarray | sparse.sparray
    texts: list[str] | None
    notes: tuple[str, ...]

    @classmethod
    def of(cls, sheet: Sheet, ignored: Collection[str], text: Sequence[str] | str) -> "Nodes":
        ids = _ids(sheet)
        labels = sheet.text(sheet.roles["label"]).to_numpy()
        label_notes = _check_labels(sheet, labels)
        named: dict[str, Hashable] = {c: c for c in sheet.headings}
        if (column := sheet.roles.get("id")) is not None:
            named = {"id": column, heading(column): column} | named
        written = [named[name] for name in resolve_all(text, named, "text column")]
        parts = zip(*(sheet.text(column) for column in written), strict=True)
        texts = [" ".join(" ".join(own).split()) for own in parts] or None
        columns = [c for c in sheet.others if c not in ignored and c not in written]
        features, notes = feature_matrix(sheet, columns)
        return cls(sheet, ids, labels, features, texts, (*sheet.notes, *label_notes, *notes))

    def __len__(self) -> int:
        return len(self.ids)

    def with_features(self, features: np.ndarray | sparse.sparray, *notes: str) -> "Nodes":
        joined = sparse.hstack([*map(sparse.csr_array, (self.features, features))], format="csr")
        return replace(self, features=joined, notes=(*self.notes, *notes))

    def positions(self, sheet: Sheet, column: Hashable, advice: str = "") -> np.ndarray:
        """Of the nodes that a column of another table names."""
        found: np.ndarray = self.ids.get_indexer(sheet.text(column))
        if (found < 0).any():
            fault = f"is not a node in {self.sheet.file}{advice or self._numbering(sheet)}"
            sheet.refuse(found < 0, column, fault)
        return found

    def rows_by_id(self, sheet: Sheet, column: Hashable) -> np.ndarray:
        """For each node, its row in another table that has just one for each."""
        found = self.positions(sheet, column)
        sheet.refuse(pd.Index(found).duplicated(), column, "is the id of an earlier row too")
        if len(missing := self.ids.delete(found)):
            raise UserError(
                f"{sheet.name} has no {sheet.unit} for {len(missing):,} of the {len(self):,} "
                f"nodes. The first is '{missing[0]}'."
            )
        return found.argsort()

    def check_rows_in_order(self, name: str, count: int) -> tuple[str, ...]:
        """For a file without ids, whose rows can only be the nodes in their order. Gives notes."""
        file = self.sheet.file
        if count != len(self):
            raise UserError(
                f"{name} has {count:,} rows and no ids, and {file} has {len(self):,} nodes."
            )
        if counts_rows(self.ids):
            return ()
        if counts_rows(np.sort(self._numbers)):
            raise UserError(
                f"{name} has no ids, so its rows could be in the order of {file}, or in order of "
                f"id. Sort {file} and its rows by id, or give it a first column headed id."
            )
        return (f"{name} has no ids, so its rows are taken in the order of {file}.",)

    def graph(self, edges: Edges) -> TableGraph:
        """Sorted by id, so that the order of the rows plays no part."""
        order = natural_order(self.ids.to_numpy())
        place = order.argsort()
        graph = Graph.from_edges(place[edges.sources], place[edges.targets], self.features[order])
        texts = self.texts and [self.texts[index] for index in order]
        graph = noted(graph, *self.notes, *edges.notes)
        return graph, self.labels[order], self.ids.to_numpy()[order], texts

    @cached_property
    def _numbers(self) -> np.ndarray:
        return np.asarray(pd.to_numeric(self.ids, errors="coerce"), float)

    def _numbering(self, sheet: Sheet) -> str:
        """How the two tables count, if both do."""
        columns = (pd.to_numeric(sheet.text(c), errors="coerce") for c in sheet.roles.values())
        theirs, ours = np.concatenate([np.empty(0), *columns]), self._numbers
        if not len(theirs) or np.isnan(theirs).any() or np.isnan(ours).any():
            return ""
        ranges = [f"from {numbers.min():.0f} to {numbers.max():.0f}" for numbers in (ours, theirs)]
        if "id" in self.sheet.roles:
            differ = ranges[0] != ranges[1]
            return f", whose ids run {ranges[0]}. Here they run {ranges[1]}" if differ else ""
        return (
            f", which has no ids, and so counts its nodes {ranges[0]}. Here they run {ranges[1]}. "
            "An id before each label settles it"
        )


def _ids(sheet: Sheet) -> pd.Index:
    if (column := sheet.roles.get("id")) is None:
        return pd.Index([*map(str, range(len(sheet.cells)))], dtype=object)
    ids = sheet.text(column)
    sheet.refuse(ids == "", column, "is no id")
    advice = ""
    if not sheet.has_header:
        advice = ". If the file has no ids, put the heading label above its labels"
    elif "graph_id" in sheet.cells:
        advice = '. This format holds one graph. For many, use format = "tu"'
    sheet.refuse(ids.duplicated(), column, f"is the id of an earlier row too{advice}")
    if (
        ids.iloc[-1].casefold() in ("total", "sum")
        and not sheet.text(sheet.roles["label"]).iloc[-1]
    ):
        sheet.refuse(ids == ids.iloc[-1], column, "looks like a row of totals. Remove it")
    return pd.Index(ids, dtype=object)


def _check_labels(sheet: Sheet, labels: np.ndarray) -> tuple[str, ...]:
    """Gephi's Label, for one, is a node's name and not its class."""
    sizes = pd.Series(labels[labels != ""]).value_counts()
    if (alone := (sizes == 1).sum()) < FEWEST_TO_JUDGE or 2 * alone < sizes.sum():
        return ()
    place = f"column {heading(sheet.roles['label'], quoted=True)} of {sheet.name}"
    advice = 'If another holds the classes, choose it with columns = { label = "its heading" }.'
    if alone == len(sizes):
        raise UserError(f"Every node has a label of its own in {place}. {advice}")
    return (f"Most nodes have a label of their own in {place}. {advice}",)
