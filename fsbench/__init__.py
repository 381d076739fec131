"""A benchmark for few-shot node and graph classification.

The names below are the Python interface, which docs/python.md describes. Each is imported when it
is first used, so that reading results never loads torch.
"""

import importlib
from typing import TYPE_CHECKING, Any

_HOMES = {
    "api.fits": ["Fit"],
    "api.training": ["evaluate", "fit"],
    "api.loading": ["load_fit"],
    "api.reading": ["results", "table"],
    "api.running": ["draw_episodes", "load_dataset", "run"],
    "data.graphs": ["Graph", "GraphSet"],
    "errors": ["UserError"],
    "methods.base": ["GraphMethod", "NodeMethod"],
    "nn.encoders.gcn": ["GCN"],
    "nn.graphs.geometric": ["Batches", "to_data"],
    "nn.encoders.gin": ["GIN"],
    "nn.heads.losses": ["query_loss"],
    "nn.heads.prototypes": ["prototype_scores"],
    "nn.graphs.propagation": ["symmetric"],
    "nn.meta.training": ["EpisodicParameters", "train"],
    "parameters": ["Parameters"],
    "protocol.episodes": ["Episodes"],
    "protocol.training": ["Training"],
    "search": ["Range"],
}

if TYPE_CHECKING:
    from fsbench.api.fits import Fit
    from fsbench.api.loading import load_fit
    from fsbench.api.reading import results, table
    from fsbench.api.running import draw_episodes, load_dataset, run
    from fsbench.api.training import evaluate, fit
    from fsbench.data.graphs import Graph, GraphSet
    from fsbench.errors import UserError
    from fsbench.methods.base import GraphMethod, NodeMethod
    from fsbench.nn.encoders.gcn import GCN
    from fsbench.nn.encoders.gin import GIN
    from fsbench.nn.graphs.geometric import Batches, to_data
    from fsbench.nn.graphs.propagation import symmetric
    from fsbench.nn.heads.losses import query_loss
    from fsbench.nn.heads.prototypes import prototype_scores
    from fsbench.nn.meta.training import EpisodicParameters, train
    from fsbench.parameters import Parameters
    from fsbench.protocol.episodes import Episodes
    from fsbench.protocol.training import Training
    from fsbench.search import Range

# fmt: off
__all__ = [
    "GCN", "GIN", "Batches", "Episodes", "EpisodicParameters", "Fit", "Graph", "GraphMethod",
    "GraphSet", "NodeMethod", "Parameters", "Range", "Training", "UserError", "draw_episodes",
    "evaluate", "fit", "load_dataset", "load_fit", "prototype_scores", "query_loss", "results",
    "run", "symmetric", "table", "to_data", "train",
]
# fmt: on


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"fsbench.{home}"), name)
    raise AttributeError(f"module 'fsbench' has no attribute '{name}'")
