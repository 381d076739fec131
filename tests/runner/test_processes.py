"""Faults, with real processes."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import duckdb
import psutil
import pytest

import fsbench
from fsbench.runner.plan import make_plan
from fsbench.runner.worker import Worker
from fsbench.store.spool import waiting
from fsbench.suite.suite import load_suite
from tests.support import DATABASE, contents, made_up, rows, write_plugin, write_suite

SAVE = "--save=predictions", "--save=weights", "--save=embeddings"


@pytest.fixture
def start(cli):
    """Starts a Python module in a process group of its own, which ends with the test."""
    started = []

    def start(module, *arguments, **options):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [sys.executable, "-m", module, *map(str, arguments)]
        started.append(subprocess.Popen(command, start_new_session=True, **streams | options))
        return started[-1]

    yield start
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def puppets(*parts, seeds=1):
    plugin = str(Path(__file__).with_name("puppet.py"))
    sweep = f"[params.puppet]\npart = {json.dumps(parts)}"
    return write_suite(methods=["puppet"], plugins=[plugin], seeds=seeds, extra=sweep)


def starts(part):
    lines = Path("started").read_text().splitlines() if Path("started").exists() else []
    return [int(line.split()[1]) for line in lines if line.startswith(f"{part} ")]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def gone(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def finish(process):
    out, err = process.communicate(timeout=180)
    return process.returncode, out, err


def same_as_undisturbed(cli, suite):
    assert cli("run", suite, "--db", "undisturbed.duckdb").code == 0
    return contents(tables=["episodes"]) == contents("undisturbed.duckdb", ["episodes"])


@pytest.mark.parametrize(
    ("send", "number", "code", "jobs"),
    [
        (os.killpg, signal.SIGINT, 130, 2),
        (os.kill, signal.SIGTERM, 130, 1),
        (os.kill, signal.SIGKILL, -9, 2),
    ],
    ids=["ctrl-c", "sigterm", "kill-9"],
)
def test_an_interrupted_suite_keeps_finished_runs_and_resumes(cli, start, send, number, code, jobs):
    suite = puppets("a", "b", "slow", "slower")
    holds = [Path("hold-slow"), Path("hold-slower")]
    for hold in holds:
        hold.touch()
    process = start("fsbench", "run", suite, "--jobs", jobs)
    wait_for(lambda: len(starts("slow") + starts("slower")) == jobs)
    assert cli("report", "--suite", "small").code == 0
    children = psutil.Process(process.pid).children(recursive=True)

    send(process.pid, number)
    ending, _, err = finish(process)
    assert ending == code
    assert "Traceback" not in err
    wait_for(lambda: all(map(gone, children)))
    assert rows(
        "SELECT status, count(DISTINCT run_id), count(*) "
        "FROM runs LEFT JOIN episodes USING (run_id) GROUP BY 1"
    ) == [("done", 2, 10)]
    for hold in holds:
        hold.unlink()
    assert "2 done, 2 already done" in cli("run", suite).err
    assert same_as_undisturbed(cli, suite)


def test_a_killed_worker_costs_its_own_run_at_most(start):
    suite = puppets("slow", "unlucky", "doomed", "last")
    Path("hold-slow").touch()
    process = start("fsbench", "run", suite, "--jobs", 2)
    wait_for(lambda: starts("last"))
    Path("hold-slow").unlink()
    code, out, _ = finish(process)
    assert code == 1
    assert "noise" not in out
    assert [len(starts(part)) for part in ("slow", "unlucky", "doomed")] == [1, 2, 2]
    assert rows(
        "SELECT params ->> 'part', error LIKE '%died twice%' FROM runs WHERE status != 'done'"
    ) == [("doomed", True)]
    assert rows("SELECT count(*) FROM runs WHERE status = 'done'") == [(3,)]


def test_a_replaced_worker_keeps_its_device_and_threads(cli):
    [run] = make_plan(load_suite(puppets("unlucky"))).runs.values()
    worker = Worker("cpu:0", 2)
    try:
        [row] = worker.execute((run,)).runs
    finally:
        worker.close()
    assert len(set(starts("unlucky"))) == 2
    assert (row.status, row.device, row.threads) == ("done", "cpu:0", 2)


@pytest.mark.parametrize("read_only", [True, False])
def test_a_notebook_that_holds_the_database_loses_nothing(cli, start, read_only):
    cli("run", puppets("a"))
    suite = puppets("a", "b")
    with duckdb.connect(DATABASE, read_only=read_only):
        code, out, err = finish(start("fsbench", "run", suite))
        assert code == 0
        assert "1 done, 1 already done" in err
        assert "Finished runs are safe in" in err
        assert "part=b" in out
        assert "0 to do" in finish(start("fsbench", "run", suite, "--dry-run"))[1]
        assert waiting(DATABASE)
    assert cli("status").code == 0
    assert not waiting(DATABASE)
    assert same_as_undisturbed(cli, suite)


def test_two_commands_on_one_new_database_store_each_run_once(cli, start):
    suite = puppets("a", "b", seeds=3)
    Path("hold-a").touch()
    processes = [start("fsbench", "run", suite, "--jobs", 1) for _ in range(2)]
    wait_for(lambda: len(starts("a")) == 2)
    Path("hold-a").unlink()
    assert [finish(process)[0] for process in processes] == [0, 0]
    assert rows("SELECT count(*) FROM suite_runs") == [(6,)]
    assert same_as_undisturbed(cli, suite)


@pytest.mark.parametrize(
    ("most_bytes", "code", "words"), [(6_000, 0, "runs are safe in"), (500, 2, "cannot be saved")]
)
def test_a_full_disk_loses_nothing(cli, start, most_bytes, code, words):
    """There is room for the spool but no database, or for neither."""

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    suite = puppets("a")
    uncut = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}  # Python would keep half of such a file
    ending, _, err = finish(start("fsbench", "run", suite, preexec_fn=fill_disk, env=uncut))
    assert "File too large" in err
    assert "Traceback" not in err
    assert (ending, words in err) == (code, True), err
    assert f"{int(code > 0)} done" in cli("run", suite).err
    assert same_as_undisturbed(cli, suite)


def start_cluster(start, workers):
    """Its address, its scheduler and its workers, all on the loopback interface."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    local = "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"
    listening = "--port", 0, "--scheduler-file", "dask.json"
    scheduler = start("dask", "scheduler", *local, *listening, **quiet)
    wait_for(lambda: Path("dask.json").exists() and Path("dask.json").read_text().endswith("}"))
    address = json.loads(Path("dask.json").read_text())["address"]
    worker = "dask", "worker", address, *local, "--nthreads", 1
    return address, scheduler, [start(*worker, **quiet) for _ in range(workers)]


def test_a_cluster_runs_the_edited_module_and_its_death_gets_one_line(cli, start):
    address, scheduler, _ = start_cluster(start, 1)
    write_plugin(top="import model", fit="self.sign = model.SIGN")
    suite = write_suite("edited", methods="mine", plugins="mine.py", seeds=1)
    for sign in ("-1", "+1"):
        Path("model.py").write_text(f"SIGN = {sign}")
        assert cli("run", suite, "--scheduler", address).code == 0
    assert rows("SELECT test_accuracy > 0.5 FROM runs ORDER BY finished_at") == [(False,), (True,)]

    Path("hold-slow").touch()
    process = start("fsbench", "run", puppets("slow", seeds=3), "--scheduler", address)
    wait_for(lambda: starts("slow"))
    os.killpg(scheduler.pid, signal.SIGKILL)
    code, _, err = finish(process)
    assert (code, len(err.strip().splitlines()), "no longer answers" in err) == (2, 1, True), err


@pytest.mark.parametrize(
    "query",
    [
        "SELECT sum(hash(i + j) % 7) FROM range(1000000) AS a(i), range(1000000) AS b(j)",
        "SELECT sum(hash(i) % 7) FROM range(1000000000000) AS a(i)",
    ],
    ids=["join", "scan"],
)
def test_ctrl_c_ends_a_query(start, query):
    process = start("fsbench", "sql", query)
    wait_for(lambda: psutil.Process(process.pid).cpu_times().user > 4)
    os.killpg(process.pid, signal.SIGINT)
    assert finish(process) == (130, "", "")


@pytest.mark.parametrize("moment", ["numpy", "libtorch", "worker"])
def test_ctrl_c_while_it_starts_gives_no_traceback(start, moment):
    process = start("fsbench", "run", puppets("a"))
    watched = psutil.Process(process.pid)

    def has_come():
        if moment == "worker":
            return any("popen_loky" in " ".join(child.cmdline()) for child in watched.children())
        return moment in Path(f"/proc/{process.pid}/maps").read_text()

    wait_for(has_come)
    os.killpg(process.pid, signal.SIGINT)
    code, _, err = finish(process)
    assert (code, "Traceback" in err) == (130, False), err


def test_output_is_utf_8_whatever_the_locale(start):
    made_up("s", "γ", [0.5, 0.6])
    process = start("fsbench", "report", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "55.00 ± 7.07" in finish(process)[1]


def test_a_cluster_survives_the_death_of_a_worker(cli, start):
    address, _, workers = start_cluster(start, 2)
    suite = puppets("slow", "a", seeds=3)
    Path("hold-slow").touch()
    process = start("fsbench", "run", suite, "--scheduler", address, *SAVE)
    wait_for(lambda: len(set(starts("slow"))) == 2)
    victims = {child.pid for child in psutil.Process(workers[0].pid).children(recursive=True)}
    assert victims & set(starts("slow"))
    os.killpg(workers[0].pid, signal.SIGKILL)
    Path("hold-slow").unlink()
    code, _, err = finish(process)
    assert code == 0, err
    assert cli("run", suite, *SAVE, "--db", "undisturbed.duckdb").code == 0
    tables = "episodes", "curves", "predictions", "embeddings"
    assert contents(tables=tables) == contents("undisturbed.duckdb", tables)
    assert all(rows(f"FROM {table}") for table in tables)
    [(run_id,)] = rows("SELECT min(run_id) FROM runs")
    assert len(fsbench.load_fit(run_id, suite).evaluate()) == 5


def test_tuning_chooses_the_same_values_on_any_workers(cli, start):
    members = """
        class Params(fsbench.Parameters):
            noise: float = 9

        search_space = {"noise": fsbench.Range(0.01, 10, log=True)}
    """
    write_plugin(members=members, predict="scores += self.params.noise * torch.randn(scores.shape)")
    tune = "tune", write_suite(methods=["mine", "propagate"], plugins="mine.py"), "--trials=3"
    assert cli(*tune, "--out=here.toml").code == 0
    address, *_ = start_cluster(start, 1)
    assert cli(*tune, "--out=dask.toml", "--db=dask.duckdb", "--scheduler", address).code == 0
    assert finish(start("fsbench", *tune, "--out=two.toml", "--db=two.duckdb", "--jobs=2"))[0] == 0
    assert len({Path(f"{name}.toml").read_text() for name in ("here", "dask", "two")}) == 1
