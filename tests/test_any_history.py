"""After any invocations, edits and imports, each cell is what its runs give alone."""

import random
import shutil
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import pytest

import fsbench
from tests.support import rows, write_plugin, write_suite

FOLDERS, METHODS = ("one", "two"), ("mine", "propagate")
STEPS = 10


class Files(NamedTuple):
    """The choices in a folder's plug-in, its module, its parameter's file and its suite."""

    plugin: int = 0
    module: int = 0
    weights: int = 0
    query: int = 5

    def write(self, folder):
        write_plugin(
            f"{folder}/mine.py",
            top="import model",
            members="class Params(fsbench.Parameters):\n    weights: str = 'w.txt'",
            fit=f"""
                self.weights = int(open(model.FOLDER / self.params.weights).read())
                graph.features.data[:] = 0
                torch.set_default_dtype(torch.float64)
                model.runs += 1
                self.noise = model.runs + {self.plugin} + 3 * model.CHOICE + 9 * self.weights
            """,
            predict="scores = scores.roll(self.noise, 1).where(ids[:, -1:, None] % 2 > 0, scores)",
        )
        Path(folder, "model.py").write_text(
            "from pathlib import Path\n"
            f"FOLDER, CHOICE, runs = Path(__file__).parent, {self.module}, 0"
        )
        Path(folder, "w.txt").write_text(str(self.weights))
        return write_suite(f"{folder}/s", methods=METHODS, plugins="mine.py", query=self.query)


class Cell(NamedTuple):
    files: Files
    hops: int

    def as_seen_by(self, method):
        if method == "mine":
            return self._replace(hops=0)
        return self._replace(files=Files(query=self.files.query))


def arguments(method, cell, seeds):
    return "--method", method, "--seeds", seeds, "--set", f"propagate.hops={cell.hops}"


@pytest.mark.parametrize("seed", [0])
def test_each_cell_equals_its_runs_alone_in_a_fresh_database(cli, seed):
    rng, accuracies = random.Random(seed), {}

    def alone(method, cell, seeds):
        if (method, cell) not in accuracies:
            shutil.rmtree("alone", ignore_errors=True)
            cli("run", cell.files.write("alone"), *arguments(method, cell, 2), "--db", "alone/db")
            found = rows("SELECT test_accuracy FROM runs ORDER BY seed", "alone/db")
            accuracies[method, cell] = [accuracy for (accuracy,) in found]
        return pytest.approx(100 * fmean(accuracies[method, cell][:seeds]))

    files = dict.fromkeys(FOLDERS, Files())
    expected = {}  # by suite and method: the cell, and its number of seeds
    for step in range(STEPS):
        folder, method, seeds = rng.choice(FOLDERS), rng.choice(METHODS), rng.randint(1, 2)
        part = rng.choice(Files._fields)
        files[folder] = files[folder]._replace(**{part: rng.randint(0, 1) + 5 * (part == "query")})
        cell = Cell(files[folder], rng.randint(0, 1)).as_seen_by(method)
        suite = files[folder].write(folder)
        if rng.random() < 0.25:
            # A colleague's suite has the same name and path, and a description of its own.
            suite.write_text(f"description = '{step}'\n{suite.read_text()}")
            cli("run", suite, *arguments(method, cell, seeds), "--db", f"from{step}.duckdb")
            cli("db", "import", f"from{step}.duckdb")
            name = f"s@from{step}"
        else:
            out = cli("run", suite, *arguments(method, cell, seeds)).out
            name = str(suite)
            earlier, earlier_seeds = expected.get(name, {}).get(method, (None, 0))
            seeds = max(seeds, earlier_seeds) if earlier == cell else seeds
            assert f"{alone(method, cell, seeds).expected:.2f}" in out
        expected.setdefault(name, {})[method] = cell, seeds

        for name, cells in expected.items():
            table = fsbench.table(suite=name)
            shown = dict(zip(table.label, table["mean"], strict=True))
            assert shown == {method: alone(method, *cells[method]) for method in cells}, step
    assert len({tuple(found) for found in accuracies.values()}) > 3  # so the edits matter
