"""One graph in GraphML. Its nodes' attributes are read as the columns of a table are."""

from collections import Counter
from collections.abc import Hashable, Mapping
from io import BytesIO
from pathlib import Path
from xml.parsers import expat

import networkx as nx
import numpy as np
import pandas as pd

from fsbench.data.limits import check_limits
from fsbench.data.readers.columns import NODE_HEADINGS, Columns
from fsbench.data.readers.common import Edges, listed, reading, unpacked
from fsbench.data.readers.csv_graph import TableKeys
from fsbench.data.readers.nodes import Nodes, TableGraph
from fsbench.data.readers.sheet import Sheet
from fsbench.errors import UserError
from fsbench.names import resolve, resolve_all

OWN_ID = "GraphML id"


def read_graphml(path: Path, keys: TableKeys) -> TableGraph:
    with reading(path, "GraphML"):
        _check_structure(content := unpacked(path))
        graph = nx.read_graphml(BytesIO(content), force_multigraph=True)
        defaults = graph.graph.get("node_default", {})
        check_limits(bytes=len(graph) * len({k for _, own in graph.nodes(True) for k in own}))
        records = [defaults | own for _, own in graph.nodes(data=True)]
        cells = pd.DataFrame(records, index=list(graph))
        roles = _roles(list(cells), keys.columns, path)
        if roles["id"] == OWN_ID:
            cells[OWN_ID] = cells.index
        sheet = Sheet(str(path), cells, roles=roles, unit="node")
        nodes = Nodes.of(sheet, resolve_all(keys.ignore, sheet.headings, "attribute"), keys.text)
        pairs = np.array(list(graph.edges()), object).reshape(-1, 2)
        sources, targets = map(cells.index.get_indexer, pairs.T)
        unused = {name: None for *_, own in graph.edges(data=True) for name in own if name != "id"}
        return nodes.graph(Edges(sources, targets, listed("Edge attributes not used", unused)))


def _roles(names: list[str], columns: Columns, path: Path) -> dict[str, Hashable]:
    roles: dict[str, Hashable] = {
        role: resolve(str(name), names, "node attribute")
        for role, name in columns.items()
        if role in NODE_HEADINGS
    }
    if columns.keys() - roles.keys():
        raise UserError("GraphML says where each edge ends. Give `columns` only id and label.")
    usual = [n for wanted in NODE_HEADINGS["label"] for n in names if n.casefold() == wanted]
    if "label" not in roles and not usual:
        raise UserError(
            f"No attribute of the nodes in {path} is named label. They have "
            f'{", ".join(names) or "none"}. Choose one with columns = {{ label = "its name" }}.'
        )
    return {"id": OWN_ID, "label": roles.get("label") or usual[0], **roles}


def _check_structure(content: bytes) -> None:
    """What networkx would expand without a limit, merge or pass over."""
    parser, counts = expat.ParserCreate(), Counter[str]()
    ids: set[str] = set()
    ends: dict[str, int] = {}  # and the first line of each

    def refuse_entity(*_: object) -> None:
        raise ValueError("it declares XML entities, which could expand without a limit")

    def count(tag: str, attributes: Mapping[str, str]) -> None:
        counts[name := tag.rpartition(":")[2]] += 1
        check_limits(nodes=counts["node"], edges=counts["edge"])
        if counts["graph"] > 1:
            raise ValueError('it holds several graphs. Keep one, or for many use format = "tu"')
        if name == "node":
            if (own := attributes.get("id", "")) in ids:
                raise ValueError(f"line {parser.CurrentLineNumber}: two nodes have the id '{own}'")
            ids.add(own)
        elif name == "edge":
            for end in ("source", "target"):
                ends.setdefault(attributes.get(end, ""), parser.CurrentLineNumber)

    parser.EntityDeclHandler, parser.StartElementHandler = refuse_entity, count
    parser.Parse(content, True)
    if not ids:
        raise ValueError("it has no nodes")
    if (unknown := next((end for end in ends if end not in ids), None)) is not None:
        raise ValueError(f"line {ends[unknown]}: an edge ends at '{unknown}', which is no node")
