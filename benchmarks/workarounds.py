"""What each trick that works around torch gains on a whole run. One below 15% is to be deleted.

From the repository root: python -m benchmarks.workarounds [TRICK...]
"""

import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from multiprocessing import get_context
from typing import NamedTuple

import torch
from tabulate import tabulate
from torch import Tensor, nn

from benchmarks.command import chosen
from benchmarks.timing import timed
from fsbench.data.catalogue import CATALOGUE
from fsbench.methods import fitting
from fsbench.methods.fitting import fitted
from fsbench.methods.registry import built_in_methods
from fsbench.nn.encoders import gin, pooling
from fsbench.nn.ops import sparse
from fsbench.protocol.problem import Problem
from fsbench.protocol.scoring import mean_accuracy
from fsbench.protocol.setting import Setting
from fsbench.runner.worker import worker_environment
from tests.plain.dense import with_dense_features

NOTE = """\
CPU seconds on one core for set-up, training and testing, 5-shot: the lesser of two alternating
tries. A long run has its steps and its 200 test episodes cut by one factor, on both sides."""


def without_fused_steps() -> None:
    def normalised_relu(norm: nn.BatchNorm1d, rows: Tensor, copies: Tensor) -> Tensor:
        if not norm.training:
            return norm(rows).relu_()
        total = copies.sum()
        mean = copies / total @ rows
        centred = rows - mean
        variance = copies / total @ centred.square()
        with torch.no_grad():
            norm.running_mean.lerp_(mean, norm.momentum)
            norm.running_var.lerp_(variance * total / (total - 1).clamp(min=1), norm.momentum)
        scale = norm.weight * (variance + norm.eps).rsqrt()
        return torch.addcmul(norm.bias, centred, scale).relu_()

    gin.normalised_relu = normalised_relu
    gin.aggregate = lambda h, own, neighbours, epsilon: torch.addcmul(
        neighbours @ h, h.index_select(0, own), 1 + epsilon
    )


def without_own_sparse_product() -> None:
    def product(matrix: sparse.SparseMatrix, dense: Tensor) -> Tensor:
        columns, starts, values = matrix.parts
        return (
            torch.sparse_csr_tensor(
                starts, columns, values, matrix.matrix.shape, check_invariants=False
            )
            @ dense
        )

    sparse.SparseMatrix.__matmul__ = product


def without_dense_products() -> None:
    sparse.LEAST_DENSITY = 2


def without_bag_maxima() -> None:
    def maxima(batch: pooling.GraphBatch, h: Tensor) -> Tensor:
        graphs = torch.from_numpy(batch.graph_of_node)[:, None].expand_as(h)
        start = h.new_zeros(batch.sizes.size, h.shape[1])
        largest = start.scatter_reduce(0, graphs, h, "amax", include_self=False)
        return largest.unflatten(0, batch.sizes.shape)

    pooling.GraphBatch.maxima = maxima


def without_flushing() -> None:
    fitting._subnormals_flushed = nullcontext


def without_huge_pages() -> None:
    """torch reads its switch as it starts, so `in_a_new_process` has seen to this."""


class Case(NamedTuple):
    """A run on which a trick should matter most."""

    remove: Callable[[], None]
    method: str
    dataset: str
    cut: int = 1
    availability: tuple[float, float] = 100.0, 100.0
    dense: bool = False  # whether generated, dense features replace the dataset's


CASES = {
    "fused": [
        Case(without_fused_steps, "faith", "triangles", 4),
        Case(without_fused_steps, "faith", "reddit-12k", 40),
    ],
    "sparse": [Case(without_own_sparse_product, "tent", "clothing-20")],
    "dense": [Case(without_dense_products, "gcn-protonet", "clothing-20", 4, dense=True)],
    "maxima": [
        Case(without_bag_maxima, "as-maml", "triangles", 4),
        Case(without_bag_maxima, "as-maml", "reddit-12k", 40),
    ],
    "subnormals": [
        Case(without_flushing, "teg", name, availability=(10, 1))
        for name in ("clothing-20", "coauthor-cs")
    ],
    "huge-pages": [Case(without_huge_pages, "faith", "reddit-12k", 40)],
}


def seconds(case: Case, removed: bool) -> float:
    if removed:
        case.remove()
    method, dataset = built_in_methods()[case.method], CATALOGUE[case.dataset].load()
    if case.dense:
        dataset = with_dense_features(dataset)
    setting = Setting(
        way=len(dataset.split.test),
        shot=5,
        query=10 if dataset.task == "graph" else 5,
        episodes=Setting.episodes // case.cut,
        class_percent=case.availability[0],
        label_percent=case.availability[1],
    )
    problem = Problem(dataset, setting, seed=0)
    params = method.Params(steps=method.Params().steps // case.cut)
    fitted(method, method.Params(steps=0), problem)  # fills the disk cache
    _, taken = timed(
        lambda: mean_accuracy(fitted(method, params, problem).evaluate, problem.test_episodes)
    )
    return taken


def in_a_new_process(case: Case, removed: bool) -> float:
    os.environ.update(worker_environment(threads=1))
    if removed and case.remove is without_huge_pages:
        del os.environ["THP_MEM_ALLOC_ENABLE"]
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(seconds, case, removed).result()


def compare(case: Case) -> dict[str, object]:
    tries = [[in_a_new_process(case, removed) for removed in (False, True)] for _ in range(2)]
    ours, plain = map(min, zip(*tries, strict=True))
    return {
        "run": f"{case.method} on {case.dataset}",
        "cut by": case.cut,
        "with, s": ours,
        "without, s": plain,
        "ratio": plain / ours,
    }


if __name__ == "__main__":
    names, _ = chosen(CASES)
    rows = [{"trick": name} | compare(case) for name in names for case in CASES[name]]
    print(tabulate(rows, "keys", floatfmt=".2f"), NOTE, sep="\n\n")
