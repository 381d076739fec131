"""Choosing and sharing GPUs, with made-up answers from them, and the order of work."""

import warnings

import pytest
import torch

import fsbench
from fsbench.errors import warn_once
from fsbench.methods.determinism import repeatable
from fsbench.runner import devices, local, probing
from fsbench.runner.cluster import _of_one_kind
from fsbench.runner.devices import assign_workers, parse_devices
from fsbench.runner.plan import make_plan
from fsbench.runner.probing import Probe
from fsbench.runner.records import run_record
from fsbench.runner.verdicts import verdict
from fsbench.store.records import Batch
from fsbench.suite.suite import load_suite
from tests.support import rows, write_suite

GB = 2**30


@pytest.fixture
def machine(monkeypatch):
    def machine(*probes, cores=16):
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(probes))
        monkeypatch.setattr(devices, "probed", lambda gpu: probes[int(gpu[-1])])
        monkeypatch.setattr("joblib.cpu_count", lambda: cores)

    for name in ("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"):
        monkeypatch.delenv(name, raising=False)
    warn_once.cache_clear()
    return machine


def test_workers_fill_the_cores_as_far_as_each_cards_memory_allows(machine):
    machine(Probe(80 * GB), Probe(5 * GB), Probe(1 * GB), cores=8)
    assert parse_devices("auto") == parse_devices("cuda") == ["cuda:0", "cuda:1", "cuda:2"]
    assert "".join(gpu[-1] for gpu in assign_workers(parse_devices("auto"), None, 1)) == "01201000"
    assert assign_workers(["cuda:0"], None, 2) == ["cuda:0"] * 4
    assert assign_workers(["cuda:1"], None, 1) == ["cuda:1"] * 2
    assert assign_workers(["cuda:2", "cpu"], None, 2) == ["cuda:2", "cpu", "cpu", "cpu"]
    assert assign_workers(parse_devices("CUDA:2, cuda:0"), 3, 1) == ["cuda:2", "cuda:0", "cuda:2"]


@pytest.mark.parametrize(
    ("variables", "workers"),
    [
        ({}, 8),
        ({"ON_NODE": "6"}, 3),
        ({"ON_NODE": "6", "PER_TASK": "4"}, 2),
        ({"PER_TASK": "99"}, 8),
    ],
)
def test_workers_keep_to_slurms_allocation(machine, monkeypatch, variables, workers):
    machine()
    for name, value in variables.items():
        monkeypatch.setenv(f"SLURM_CPUS_{name}", value)
    assert assign_workers(["cpu"], None, 2) == ["cpu"] * workers


def test_a_card_that_does_not_work_is_left_out_or_refused(machine, caplog):
    machine(Probe(fault="no kernel image"), Probe(8 * GB))
    assert parse_devices("auto") == ["cuda:1"]
    assert "cannot use cuda:0: no kernel image. Using cuda:1." in caplog.text
    with pytest.raises(fsbench.UserError, match="cannot use cuda:0"):
        parse_devices("cuda")


@pytest.mark.skipif(torch.cuda.is_available(), reason="the probe would succeed")
def test_a_real_probe_that_fails_falls_back_to_the_cpu(cli, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    code, _, err = cli("run", write_suite())
    assert (code, "cannot use cuda:0" in err, "Using cpu" in err) == (0, True, True)
    assert rows("SELECT DISTINCT device FROM runs") == [("cpu",)]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("print('a warning'); print(7)", Probe(free_bytes=7)),
        ("import os; os._exit(3)", Probe(fault="trying it ended with the code 3")),
    ],
)
def test_a_probes_answer_or_crash_is_read(monkeypatch, script, expected):
    monkeypatch.setattr(probing, "PROBE", script)
    assert probing.probed.__wrapped__("cuda:0") == expected


@pytest.mark.parametrize(
    ("found", "chosen"), [(["cuda:0", "cpu"], "cpu"), (["cuda:0", "cuda:1"], "cuda"), ([], "auto")]
)
def test_a_cluster_uses_one_kind_of_device(found, chosen):
    class Client:
        def run(self, *_):
            return {address: [device] for address, device in enumerate(found)}

    assert _of_one_kind(Client(), "auto") == chosen


def test_a_fit_that_runs_out_of_memory_is_tried_with_ever_less_company(cli, monkeypatch):
    alive, tries, saved = set(), {seed: [] for seed in range(8)}, []
    bearable = [0, 1, 2, 2, 9, 9, 9, 9]  # workers on the card, by seed

    class Worker:
        def __init__(self, device, threads):
            self.device = device
            alive.add(self)

        def execute(self, runs):
            [run] = runs
            tries[run.seed].append(len(alive))
            failure = verdict(RuntimeError("CUDA error: out of memory"))
            fits = len(alive) <= bearable[run.seed]
            return Batch(runs=[run_record(run, *(["done"] if fits else failure))])

        def close(self):
            alive.remove(self)

    monkeypatch.setattr(local, "Worker", Worker)
    fits = [(run,) for run in make_plan(load_suite(write_suite(seeds=8))).runs.values()]
    batches = list(local.run_locally(fits, ["cuda:0"] * 4, 1, saved.append))
    assert list(tries.values()) == [[4, 2, 1]] * 2 + [[4, 2]] * 2 + [[4]] * 4
    assert len(batches) == len(saved) == 8
    assert [b.runs[0].seed for b in saved if b.runs[0].status == "failed"] == [0]


def test_a_gpu_is_asked_for_determinism_and_its_lack_is_named_once(monkeypatch):
    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":16:8")
    heard = []
    with pytest.warns(match="another"), repeatable(torch.device("cuda"), heard.append):  # noqa: PT031
        for _ in range(2):
            torch.zeros(2).put_(torch.tensor([0]), torch.ones(1))  # which has none on a CPU either
        warnings.warn("another", stacklevel=1)
    assert [text.partition(" on ")[0] for text in heard] == [
        "torch has no deterministic algorithm for put_"
    ]
    assert not torch.are_deterministic_algorithms_enabled()


def test_the_longest_fits_come_first_and_a_datasets_stay_together(cli):
    keys = {
        "datasets": ["synthetic-nodes", "synthetic-graphs"],
        "methods": ["propagate", "protonet", "graph-size", "pn", "short"],
        "extra": "[params]\nprotonet.steps = 1\npn.steps = 90\n[variants.short]\nmethod = 'pn'\n"
        "steps = 1",
    }
    cli("run", write_suite(shots=[1, 5], seeds=1, **keys))
    order = rows("SELECT label, shot FROM runs JOIN suite_runs USING (run_id) ORDER BY started_at")
    labels = ["pn", "graph-size", "short", "propagate", "protonet"]
    assert order == [(label, shot) for label in labels for shot in (5, 1)]
