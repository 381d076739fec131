import os
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pooch
import pytest

from fsbench.data import download
from fsbench.data.catalogue import CATALOGUE
from tests.data.layouts import untidy_graph, write_gpn, write_npz
from tests.support import rows, write_suite

TEXT = "2\n2 1\n0 1 1\n0 1 0\n1 2\n0 0\n"


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        if status := self.server.before_answer(self.path):
            self.send_error(status)
        else:
            super().do_GET()

    def log_message(self, *_):
        pass


class Mirror:
    """A server on loopback, which stands in for the real host."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.monkeypatch = folder, monkeypatch
        handler = partial(Handler, directory=folder)
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.server.before_answer = lambda path: None
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def paths(self, name):
        paths = [self.folder / file.location for file in CATALOGUE[name].files]
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
        return paths

    def publish(self, name, **changes):
        """Make the catalogue expect the files that are served now."""
        source = CATALOGUE[name]
        hashes = map(pooch.file_hash, self.paths(name))
        files = tuple(replace(f, sha256=h) for f, h in zip(source.files, hashes, strict=True))
        self.monkeypatch.setitem(CATALOGUE, name, replace(source, files=files, **changes))

    def stop(self):
        self.server.shutdown()
        self.server.server_close()


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    mirror = Mirror(tmp_path / "served", monkeypatch)
    monkeypatch.setenv("FSBENCH_MIRROR", f"http://127.0.0.1:{mirror.server.server_port}/")
    monkeypatch.setenv("FSBENCH_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("FSBENCH_OFFLINE")
    monkeypatch.setattr(download, "PAUSES", (0, 0))
    mirror.paths("enzymes")[0].write_text(TEXT)
    mirror.publish("enzymes", expected=CATALOGUE["enzymes"].expected._make((2, 1, 0, 2)))
    yield mirror
    mirror.stop()


@pytest.fixture
def local(mirror):
    path = CATALOGUE["enzymes"].files[0].path
    path.parent.mkdir(parents=True)
    return path


def test_a_download_shows_progress_and_happens_once(cli, mirror, local):
    code, out, err = cli("data", "fetch", "ENZYMES")
    assert (code, local.read_text()) == (0, TEXT)
    assert "enzymes: ok" in out
    assert "100%" in err
    mirror.stop()
    assert cli("data", "fetch", "enzymes").code == cli("data", "verify").code == 0


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda mirror: mirror.paths("enzymes")[0].write_text(TEXT[:9]), "failed its checksum"),
        (lambda mirror: mirror.paths("enzymes")[0].unlink(), "404"),
        (lambda mirror: mirror.stop(), "cannot be reached"),
        (lambda mirror: mirror.monkeypatch.setenv("FSBENCH_OFFLINE", "1"), "FSBENCH_OFFLINE"),
    ],
)
def test_a_failed_download_says_what_to_put_where_and_the_rest_runs(
    cli, mirror, local, fault, cause
):
    fault(mirror)
    suite = write_suite(datasets=["enzymes", "synthetic-graphs"], methods=["graph-size"])
    code, out, err = cli("run", suite)
    assert code == 1
    for words in (
        cause,
        str(local),
        CATALOGUE["enzymes"].files[0].url,
        "--dataset synthetic-graphs",
    ):
        assert words in err
    assert not any(local.parent.iterdir())
    assert rows("SELECT DISTINCT dataset, status FROM runs") == [("synthetic-graphs", "done")]
    assert "synthetic-graphs (generated)" in out


@pytest.mark.parametrize(
    ("placed", "code", "words"),
    [
        (TEXT.replace("\n", "\r\n"), 0, "differs from the published file"),
        (TEXT[:-4], 1, "before its last graph"),
        ("1\n1 1\n0 0\n", 1, "where 2 examples"),
        ("<html>", 1, "is damaged"),
    ],
)
def test_a_placed_file_is_judged_by_its_counts_and_never_overwritten(
    cli, local, placed, code, words
):
    local.write_bytes(placed.encode())
    for command in ("fetch", "verify"):
        outcome = cli("data", command, "enzymes")
        assert (outcome.code, local.read_bytes()) == (code, placed.encode())
        assert words in outcome.err


@pytest.fixture
def many_files(mirror):
    for path in mirror.paths("stacks"):
        path.write_text(path.name)
    mirror.publish("stacks")
    return CATALOGUE["stacks"].files


def test_many_files_come_at_once_under_one_bar_and_others_may_read_them(mirror, many_files, capsys):
    files, all_asked = many_files[-download.AT_ONCE :], threading.Barrier(download.AT_ONCE)
    mirror.server.before_answer = lambda path: all_asked.wait(timeout=20) and None
    outer = os.umask(0o022)
    try:
        download.fetch("stacks", files)
    finally:
        os.umask(outer)
    assert [file.path.read_text() for file in files] == [file.path.name for file in files]
    assert {file.path.stat().st_mode & 0o777 for file in files} == {0o644}
    assert capsys.readouterr().err.count("\n") == 1


@pytest.mark.parametrize(
    ("statuses", "code", "tries"), [([503, 429], 0, 3), ([503] * 9, 1, 3), ([404], 1, 1)]
)
def test_a_busy_server_is_tried_again(cli, mirror, statuses, code, tries):
    asked, answers = [], iter(statuses)
    mirror.server.before_answer = lambda path: asked.append(path) or next(answers, None)
    assert (cli("data", "fetch", "enzymes").code, len(asked)) == (code, tries)


def test_many_missing_files_get_a_short_message_and_verify_lists_them(cli, mirror, many_files):
    mirror.stop()
    err = cli("data", "fetch", "stacks").err
    assert err.count("save http") == download.MOST_LISTED
    assert f"and {len(many_files) - download.MOST_LISTED} more" in err
    assert cli("data", "verify", "stacks").out.count("save http") == len(many_files)


def test_verifying_downloads_nothing(cli, local):
    code, out, _ = cli("data", "verify", "enzymes")
    assert code == 1
    assert str(local) in out
    assert not local.exists()


@pytest.mark.parametrize(
    ("name", "split"),
    [
        ("cora-full", (25, 20, 25)),
        ("amazon-clothing", (40, 17, 20)),
        ("amazon-electronics", (91, 36, 40)),
        ("dblp", (80, 27, 30)),
    ],
)
def test_generated_files_of_full_size_go_from_download_to_a_run(cli, mirror, name, split):
    expected = CATALOGUE[name].expected
    features, labels, pairs = untidy_graph(*expected)
    if name == "cora-full":
        write_npz(*mirror.paths(name), features, labels, pairs)
    else:
        write_gpn(*mirror.paths(name), features, labels, pairs, test_classes=split[2])
    mirror.publish(name)

    code, out, err = cli(
        *("run", write_suite(datasets=[name], methods=["teg"], ways=[10], shots=[5], seeds=1)),
        *("--set", "teg.steps=0"),
    )
    assert code == 0
    assert "left out of 5-shot episodes: 0." in err
    assert CATALOGUE[name].title in out
    assert rows("SELECT train_classes, validation_classes, test_classes FROM datasets") == [split]
    assert rows("SELECT count(*) FROM episodes WHERE NOT list_contains(classes, '0')") == [(5,)]
    dataset = CATALOGUE[name].load()
    assert dataset.counts == expected
    assert np.array_equal(dataset.labels, labels)
    assert (
        dataset.inputs.features != (features.sign() if name == "cora-full" else features)
    ).nnz == 0
    assert dataset.inputs.adjacency[pairs[:100, 0], pairs[:100, 1]].all()


def test_anchors_are_counted_from_the_edge_list_alone(cli, mirror):
    network = CATALOGUE["dblp"].edges_only
    (file,) = network.files
    file.path.parent.mkdir(parents=True)
    file.path.write_text("".join(f"{node}\t{node + 1}\n" for node in range(0, 100, 2)))
    small = replace(network, expected=network.expected._make((100, 50, 0, 0)))
    mirror.monkeypatch.setitem(CATALOGUE, "dblp", replace(CATALOGUE["dblp"], edges_only=small))
    code, out, _ = cli("run", "teg-anchors", "--dataset", "dblp")
    assert code == 0
    # Each of 16 real anchors reaches itself and its one neighbour.
    assert f"{16 * 98:,}–{16 * 98:,}" in out
    assert "0.980" in cli("report", "--table", 5, "--published").out
    assert rows("SELECT count(*) FROM summary") == rows("SELECT count(*) FROM episodes") == [(0,)]
