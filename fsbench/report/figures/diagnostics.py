"""What a table's means hide: episodes, classes and cost. One figure per dataset of a suite."""

from collections.abc import Sequence

from duckdb import DuckDBPyConnection
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter

from fsbench.report.figures.drawing import COLOURS, Canvas, shortened
from fsbench.report.mixing import Mixing
from fsbench.report.results import Result
from fsbench.report.tables.notes import processor_notes

# The episodes of each cell, which is known by its place.
EPISODES = (
    "FROM all_results JOIN (SELECT unnest(?) AS cell, unnest(?) AS group_id) USING (group_id)"
)
QUANTILES = f"""
    SELECT cell, quantile_cont(100 * accuracy, [0.05, 0.25, 0.5, 0.75, 0.95])
    {EPISODES} GROUP BY cell
"""
PER_CLASS = f"""
    SELECT cell, class, 100 * sum(correct) / sum(total) FROM (
        SELECT
            cell, unnest(classes) AS class,
            unnest(class_correct) AS correct, unnest(class_total) AS total
        {EPISODES}
    ) WHERE total > 0 GROUP BY cell, class ORDER BY try_cast(class AS DOUBLE), class
"""
MOST_NAMED_CLASSES = 15


def diagnostics_figure(connection: DuckDBPyConnection, cells: Sequence[Result]) -> Figure:
    """`cells` are the finished ones of one column."""
    canvas = Canvas(3, height=1.7 + 0.2 * len(cells))
    episodes, classes, cost = canvas.panels
    _draw_episodes(connection, episodes, cells)
    _draw_classes(connection, classes, cells)
    _draw_cost(cost, cells)
    for panel in (episodes, classes):
        panel.set_yticks(range(len(cells)), [cell.title for cell in cells])
        panel.set_ylim(len(cells) - 0.5, -0.5)
    classes.tick_params(labelleft=False)
    canvas.figure.suptitle(f"{cells[0].dataset_heading}, {cells[0].column.setting}")
    caption = "Boxes hold the middle half of the episodes, and whiskers the middle 90%."
    return canvas.finish(
        " ".join([caption, *processor_notes(cells), *Mixing(cells).notes(marked=False)])
    )


def _groups(cells: Sequence[Result]) -> list[tuple[int | str, ...]]:
    pairs = ((place, group) for place, cell in enumerate(cells) for group in cell.group_ids)
    return [*zip(*pairs, strict=True)]


def _draw_episodes(connection: DuckDBPyConnection, panel: Axes, cells: Sequence[Result]) -> None:
    found = dict(connection.execute(QUANTILES, _groups(cells)).fetchall())
    names = "whislo", "q1", "med", "q3", "whishi"
    boxes = [dict(zip(names, found[place], strict=True)) for place in range(len(cells))]
    panel.bxp(
        boxes,
        range(len(cells)),
        widths=0.6,
        orientation="horizontal",
        showfliers=False,
        medianprops={"color": COLOURS[1]},
    )
    panel.set(title="Spread over test episodes", xlabel="Accuracy (%)")


def _draw_classes(connection: DuckDBPyConnection, panel: Axes, cells: Sequence[Result]) -> None:
    rows = connection.execute(PER_CLASS, _groups(cells)).fetchall()
    accuracy = {(group, name): value for group, name, value in rows}
    names = list(dict.fromkeys(name for _, name, _ in rows))
    grid = [
        [accuracy.get((row, name), float("nan")) for name in names] for row in range(len(cells))
    ]
    image = panel.imshow(grid, cmap="cividis", aspect="auto", interpolation="nearest")
    panel.figure.colorbar(image, label="Accuracy (%)")
    step = -(-len(names) // MOST_NAMED_CLASSES)
    long = len(names) > 8 or max(map(len, names)) > 3
    panel.set_xticks(
        range(0, len(names), step), [*map(shortened, names[::step])], rotation=90 if long else 0
    )
    panel.set(title="Accuracy per test class", xlabel="Class")
    panel.grid(False)


def _draw_cost(panel: Axes, cells: Sequence[Result]) -> None:
    """The names stand in a list beside the points, in their order, so that none overlap."""
    timed = sorted((cell for cell in cells if cell.processors), key=lambda cell: cell.mean or 0)
    for place, cell in enumerate(timed):
        point = max(cell.train_seconds or 0, 0.01), 100 * (cell.mean or 0)
        panel.plot(*point, "o", color=COLOURS[-1 if cell.control else 0], markersize=4)
        panel.annotate(
            cell.title,
            point,
            (1.04, (place + 0.5) / len(timed)),
            textcoords="axes fraction",
            va="center",
            arrowprops={"arrowstyle": "-", "color": "#999999", "lw": 0.5, "relpos": (0, 0.5)},
        )
    panel.set(title="Accuracy against cost", xlabel="Training time (s)", ylabel="Accuracy (%)")
    if panel.dataLim.xmax > 20 * panel.dataLim.xmin:
        panel.set_xscale("log")
    panel.margins(0.1)
    panel.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    panel.tick_params(which="minor", labelbottom=False)
