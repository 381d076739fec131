"""The datasets that a worker holds."""

from fsbench.data.dataset import Dataset
from fsbench.errors import UserError
from fsbench.suite.runs import FitRuns

_held: dict[tuple[str, str], Dataset] = {}


def datasets_of(runs: FitRuns) -> dict[str, Dataset]:
    """By name. Fits come dataset by dataset, so a worker keeps those of the last one alone."""
    wanted = {one.source.name: one for run in runs for one in (run, run.target) if one}
    keys = {name: (one.fingerprint, one.ids_hash) for name, one in wanted.items()}
    for key in _held.keys() - keys.values():
        del _held[key]
    for name, key in keys.items():
        if key not in _held:
            dataset = wanted[name].source.load()
            if (dataset.fingerprint, dataset.ids_hash) != key:
                raise UserError(f"This worker's copy of {name} differs from the command's.")
            _held[key] = dataset
    return {name: _held[key] for name, key in keys.items()}
