import os
import signal
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
import torch
from hypothesis import settings

from fsbench.cli import main
from fsbench.data.catalogue import CATALOGUE
from fsbench.errors import warn_once
from fsbench.runner.execute import execute

os.environ["FSBENCH_OFFLINE"] = "1"
os.environ.pop("FSBENCH_DB", None)
if "FSBENCH_DATA" in os.environ:  # tests change the working folder
    os.environ["FSBENCH_DATA"] = str(Path(os.environ["FSBENCH_DATA"]).expanduser().resolve())
torch.set_num_threads(1)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    os.environ["FSBENCH_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def real_dataset():
    """Loads a built-in dataset once, or skips the test if its files are not on disk."""
    loaded = {}

    def load(name):
        if not CATALOGUE[name].on_disk:
            pytest.skip(f"{name} is not in FSBENCH_DATA")
        if name not in loaded:
            loaded[name] = CATALOGUE[name].load()
        return loaded[name]

    return load


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(request, tmp_path, monkeypatch, capsys, caplog):
    """Runs a command in an empty folder. Runs stay in this process, which saves starting torch."""

    def run_here(fits, devices, threads, save):
        for runs in fits:
            save(batch := execute(runs, devices[0], threads))
            yield batch

    def invoke(*arguments):
        monkeypatch.setattr(sys, "argv", ["fsbench", *map(str, arguments)])
        capsys.readouterr()
        caplog.clear()
        with pytest.raises(SystemExit) as ending:
            main()
        out, err = capsys.readouterr()
        return Outcome(ending.value.code, out, "\n".join([*caplog.messages, err]))

    # A report would count every dataset on disk.
    if "real_dataset" not in request.fixturenames:
        monkeypatch.setenv("FSBENCH_DATA", str(tmp_path / "data"))
    warn_once.cache_clear()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("fsbench.runner.scheduling.run_locally", run_here)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    return invoke
