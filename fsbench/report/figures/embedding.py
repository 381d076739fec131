"""Test classes in two dimensions, from saved embeddings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from duckdb import DuckDBPyConnection
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from fsbench.report.cells import read_results
from fsbench.report.figures.drawing import COLOURS, shortened
from fsbench.report.figures.panels import panel_per_cell
from fsbench.report.results import Spread, grouped, in_column_order

FITS = """
    SELECT group_id, arg_min(fit_id, seed) FROM runs SEMI JOIN embeddings USING (fit_id)
    WHERE run_id IN (SELECT run_id FROM suite_runs WHERE suite = ?) AND dataset = train_dataset
    GROUP BY group_id
"""
# The choice depends on no method, and the hash keeps it from following the files' order.
SAMPLE = """
    WITH own AS (FROM embeddings WHERE fit_id = $fit),
    largest AS (SELECT label FROM own GROUP BY label ORDER BY count(*) DESC, label LIMIT $classes)
    SELECT label, vector, (SELECT count(DISTINCT label) FROM own)
    FROM own SEMI JOIN largest USING (label)
    QUALIFY row_number() OVER (PARTITION BY label ORDER BY md5(example)) <= $examples
    ORDER BY label, md5(example)
"""
EXAMPLES_PER_CLASS = 50
# Each marker, and whether it is filled. These differ in grey too.
SHAPES = [
    *(("o", True), ("s", False), ("x", True), ("^", True)),
    *(("D", False), ("+", True), ("o", False), ("v", False)),
]


def embedding_figure(connection: DuckDBPyConnection, suite: str, spread: Spread) -> Figure | None:
    fits = dict(connection.execute(FITS, [suite]).fetchall())
    results = in_column_order(read_results(connection, suite))
    saved = (result for result in results if fits.keys() & result.group_ids)
    # Cells that differ only in their test have the same embeddings.
    by_fit = grouped(saved, lambda r: (r.label, next(filter(None, map(fits.get, r.group_ids)))))
    if not by_fit:
        return None
    cells = [first for first, *_ in by_fit.values()]
    canvas, notes = panel_per_cell(cells, results, "embeddings", height=3.2)
    caption = [
        f"t-SNE of up to {EXAMPLES_PER_CLASS} examples of each test class, from the lowest seed "
        "that saved them. Distances between clusters mean little."
    ]
    sizes = {"classes": len(SHAPES), "examples": EXAMPLES_PER_CLASS}
    for panel, cell, (_, fit) in zip(canvas.panels, cells, by_fit, strict=False):
        rows = connection.execute(SAMPLE, {"fit": fit, **sizes}).fetchall()
        labels, vectors, (classes, *_) = zip(*rows, strict=True)
        _draw(panel, labels, np.array(vectors, float))
        if classes > len(SHAPES):
            caption.append(
                f"These are the {len(SHAPES)} largest of the {classes} test classes of "
                f"{cell.dataset_title}."
            )
    return canvas.finish(" ".join(dict.fromkeys([*caption, *notes])))


def _draw(panel: Axes, labels: Sequence[str], vectors: np.ndarray) -> None:
    from sklearn.manifold import TSNE  # slow to load

    panel.set(xticks=[], yticks=[])
    panel.spines[:].set_visible(True)
    if not np.isfinite(vectors).all() or (vectors == vectors[0]).all():
        fault = "all the same" if np.isfinite(vectors).all() else "NaN or infinite"
        panel.text(0.5, 0.5, f"The vectors are {fault}", transform=panel.transAxes, ha="center")
        return
    tsne = TSNE(perplexity=min(30, (len(vectors) - 1) / 3), init="random", random_state=0)
    with threadpool_limits(1):  # on a busy machine, its threads mostly wait for each other
        points = tsne.fit_transform(vectors)
    handles = []
    names = list(dict.fromkeys(labels))
    for name, colour, (marker, filled) in zip(names, COLOURS, SHAPES, strict=False):
        style: dict[str, Any] = {"fillstyle": "full" if filled else "none", "markeredgewidth": 0.6}
        own = points[np.array(labels) == name].T
        handles += panel.plot(*own, marker, color=colour, markersize=3.2, **style)
    panel.legend(
        handles,
        [shortened(name, 24) for name in names],
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=2 if max(map(len, labels)) > 8 else 4,
        fontsize=7,
        frameon=False,
        markerscale=1.5,
        handletextpad=0,
        columnspacing=0.5,
    )
