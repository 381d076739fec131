"""The papers' figures, and where their protocols differ from ours."""

from typing import NamedTuple

from duckdb import DuckDBPyConnection

from fsbench.report.results import Column, Result
from fsbench.store.query import fetch_dicts

# The papers' rows, in their order.
TITLES = {
    "wl": "WL",
    "graphlet": "Graphlet",
    "pn": "PN",
    "relation": "Relation",
    "gsm": "GSM",
    "as-maml": "AS-MAML",
    "faith": "FAITH",
    "maml": "MAML",
    "protonet": "ProtoNet",
    "meta-gnn": "Meta-GNN",
    "g-meta": "G-Meta",
    "gpn": "GPN",
    "tent": "TENT",
    "teg": "TEG",
}


class Paper(NamedTuple):
    query: int
    note: str


_TEG = (
    "Published figures are from the slides of Kim et al., KDD 2023. Their baselines' code was not "
    "released, so ours may be other versions, and their episodes are not ours."
)
PAPERS = {
    "faith-main": Paper(
        10,
        "Published figures are from Wang et al., IJCAI 2022, with that paper's own ±. Its released "
        "code reports the best test accuracy seen during training, on one support set; here one "
        "model is tested once. It quotes WL, Graphlet and GSM from Chauhan et al., ICLR 2020.",
    ),
    "teg-main": Paper(5, _TEG),
    "teg-diversity": Paper(5, f"{_TEG} Their availability rule is unknown."),
}


class Published(NamedTuple):
    source: str
    method: str
    column: Column
    mean: float
    std: float | None
    note: str | None

    @property
    def suspect(self) -> bool:
        return (self.note or "").startswith("suspect")

    def fits(self, result: Result) -> bool:
        """Whether a result of its method and column has the rest of the paper's setting too."""
        return result.query in (None, PAPERS[self.source].query) and not result.holdout


def read_published(connection: DuckDBPyConnection) -> list[Published]:
    return [
        Published(column=Column(*(row.pop(name) for name in Column._fields)), **row)
        for row in fetch_dicts(connection, "FROM published ORDER BY rowid")
    ]
