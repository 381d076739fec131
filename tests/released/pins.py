"""Each built-in method's defaults and a short run's scores, by its version.

`python -m tests.released.pins` adds a new method, version or parameter. It changes no pin.
"""

import json
from functools import cache
from pathlib import Path

import fsbench
from fsbench.data.generated import generate_graphs, generate_nodes
from fsbench.methods.registry import built_in_methods

FILE = Path(__file__).with_name("methods.json")
# Long training magnifies a processor's rounding.
BRIEF = {"steps": 4, "fine_tune_steps": 4}


@cache
def _dataset(task):
    """Without validation classes, so that the trained weights are the ones tested."""
    if task == "graph":
        return generate_graphs(classes=(5, 0, 3), per_class=8)
    return generate_nodes(classes=(5, 0, 3), nodes=200, features=120, signal=0.6)


def short_run(method, **params):
    """The scores of one test episode, as a flat list."""
    seen = []

    class Watched(method):
        def predict(self, episodes):
            seen.append(super().predict(episodes))
            return seen[-1]

    brief = {key: value for key, value in BRIEF.items() if key in method.Params.model_fields}
    setting = {"way": 3, "shot": 2, "query": 2, "episodes": 1}
    fsbench.evaluate(Watched, _dataset(method.task), params=brief | params, **setting)
    return [float(f"{score:.7g}") for score in seen[-1].flatten().tolist()]


def key(method):
    return f"{method.name} {method.version}"


def pinned():
    return json.loads(FILE.read_text())


if __name__ == "__main__":
    pins = pinned()
    for method in built_in_methods().values():
        pin = pins.setdefault(key(method), {"defaults": {}, "scores": short_run(method)})
        pin["defaults"] = method.Params().model_dump() | pin["defaults"]
    lines = [f"{json.dumps(name)}: {json.dumps(pin)}" for name, pin in sorted(pins.items())]
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
