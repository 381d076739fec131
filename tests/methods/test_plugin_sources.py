"""A plug-in's version covers all that it is made of, and no other plug-in's parts reach it."""

import shutil
import sys
from pathlib import Path

import pytest

import fsbench
from fsbench.hashing import digest
from fsbench.methods.registry import available_methods
from fsbench.runner.execute import execute
from fsbench.runner.plan import make_plan
from fsbench.suite.suite import load_suite
from tests.support import rows, write_plugin, write_suite

pytestmark = pytest.mark.usefixtures("cli")
WEIGHTS = "class Params(fsbench.Parameters):\n    weights: str = 'sign.txt'"
READ = "self.sign = float(open(self.params.weights).read())"


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def version(file="mine.py"):
    return available_methods([Path(file)])["mine"].version


def planned(**keys):
    suite = write_suite(methods="mine", plugins="mine.py", seeds=1, **keys)
    return tuple(make_plan(load_suite(suite)).runs.values())


def accuracy(runs):
    [record] = execute(runs, "cpu", 1).runs
    assert record.status == "done", record.error
    return record.test_accuracy


IMPORT = "from importlib import import_module"


@pytest.mark.parametrize(
    ("top", "fit", "file"),
    [
        ("import model", "sign = model.SIGN", "model.py"),
        ("", "from model import SIGN as sign", "model.py"),
        ("import outer", "sign = outer.sign()", "inner.py"),
        ("from package import sign", "", "package/part.py"),
        ("", "from bare.deep.part import SIGN as sign", "bare/deep/part.py"),
        ("import sys; sys.path.insert(0, 'src'); from far import SIGN as sign", "", "src/far.py"),
        (IMPORT, "sign = import_module('model').SIGN", "model.py"),
        (IMPORT, "sign = import_module(f'package.{\"other\"}').SIGN", "package/other.py"),
        (IMPORT, "name = 'model'; sign = import_module(name).SIGN", "model.py"),
    ],
)
def test_a_local_module_is_hashed_and_travels_however_it_is_imported(top, fit, file):
    write("outer.py", "def sign():\n    import inner\n    return inner.SIGN")
    write("package/__init__.py", "from .part import SIGN as sign")
    write("package/part.py", "SIGN = 0")
    write_plugin(top=top, fit=f"{fit}\nself.sign = sign")
    write(file, "SIGN = -1")
    wrong = planned()
    write(file, "SIGN = +1")
    right = planned()
    assert wrong[0].id != right[0].id

    for path in Path().iterdir():  # as on a worker that has none of the files
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert accuracy(wrong) < 0.2 < 0.6 < accuracy(right)


def test_a_single_file_has_the_hash_of_its_text_whatever_lies_beside_it():
    top = "import json, scipy.sparse\ntry:\n    import wandb\nexcept ImportError:\n    pass"
    source = write_plugin(top=top).read_text()
    write("unused.py", "x = 1")
    write("wandb/log.txt", "")
    write("json.py", "raise SystemExit")
    assert version() == f"1+{digest(source)}"


def test_the_version_does_not_depend_on_the_folder_or_on_line_ends():
    for folder, end in [("a", "\n"), ("b", "\r\n")]:
        write_plugin(f"{folder}/mine.py", top="import model")
        Path(folder, "model.py").write_bytes(f"x = 1{end}y = 2{end}".encode())
    assert version("a/mine.py") == version("b/mine.py")


def test_each_plugin_gets_its_own_module_and_the_caller_keeps_theirs(cli, monkeypatch):
    write("model.py", "SIGN = 0")
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.delitem(sys.modules, "model", raising=False)
    callers = __import__("model")
    for name, sign in [("good", 1), ("bad", -1)]:
        write_plugin(f"{name}/mine.py", name, fit="import model\nself.sign = model.SIGN")
        write(f"{name}/model.py", f"SIGN = {sign}")
    suite = write_suite(methods=["good", "bad"], plugins=["good/mine.py", "bad/mine.py"])
    assert cli("run", suite).code == 0
    means = dict(rows("SELECT method, mean FROM summary"))
    assert means["bad"] < 0.2 < 0.6 < means["good"]
    assert sys.modules.pop("model") is callers


def test_an_installed_package_is_hashed_with_the_modules_that_it_imports(monkeypatch):
    site = "site-packages"
    write(f"{site}/pack-1.dist-info/METADATA", "Name: pack\nVersion: 1\n")
    write(f"{site}/pack-1.dist-info/entry_points.txt", "[fsbench.methods]\nmine = pack.methods\n")
    write(f"{site}/pack/__init__.py", "")
    write(f"{site}/library.py", "")
    monkeypatch.syspath_prepend(Path(site).resolve())
    source = write_plugin(f"{site}/pack/methods.py").read_text()
    assert available_methods()["mine"].version == f"1+{digest(source)}"

    write_plugin(f"{site}/pack/methods.py", top="from .head import SIGN", fit="self.sign = SIGN")
    found = {}
    for sign in ("-1", "+1"):
        write(f"{site}/pack/head.py", f"SIGN = {sign}")
        episodes = fsbench.evaluate("mine", "synthetic-nodes", way=3, shot=2, episodes=5)
        found[available_methods()["mine"].version] = episodes.accuracy.mean()
    wrong, right = found.values()
    assert wrong < 0.2 < 0.6 < right


def test_an_import_that_cannot_be_foreseen_is_named(cli):
    write("src/late.py", "SIGN = 1")
    write_plugin(fit="import sys\nsys.path.append('src')\nimport late")
    code, _, err = cli("run", write_suite(methods="mine", plugins="mine.py"))
    assert (code, err.count("mine.py imported late in a way")) == (0, 1)


@pytest.mark.parametrize(
    ("kind", "value"),
    [("str", "'sign.txt'"), ("Path", "Path('sign.txt')"), ("tuple[str, ...]", "('a', 'sign.txt')")],
)
def test_a_file_that_a_parameter_names_is_hashed_by_its_contents(kind, value):
    members = f"class Params(fsbench.Parameters):\n    weights: {kind} = {value}"
    source = write_plugin(top="from pathlib import Path", members=members).read_text()
    assert planned()[0].method_version == f"1+{digest(source)}"
    ids = []
    for text in ("1", "2", "1"):
        write("sign.txt", text)
        ids.append(planned()[0].id)
    assert ids[0] == ids[2] != ids[1]


def test_text_that_is_no_file_is_left_alone():
    write_plugin(members=WEIGHTS)
    texts = ["", ".", "x" * 5000, "a\\u0000b", "~nobody-at-all/x"]
    sweep = "[params.mine]\nweights = [" + ", ".join(f'"{text}"' for text in texts) + "]"
    assert [run.file_checksums for run in planned(extra=sweep)] == [{}] * 5


def test_a_file_that_changes_after_planning_fails_the_run():
    write_plugin(members=WEIGHTS, fit=READ)
    write("sign.txt", "1")
    runs = planned()
    write("sign.txt", "-1")
    [record] = execute(runs, "cpu", 1).runs
    assert record.status == "failed"
    assert "`weights` names, sign.txt, has changed" in record.error


def test_a_file_that_the_method_writes_fails_no_run(cli):
    write_plugin(members=WEIGHTS, fit="open(self.params.weights, 'a').write('more')")
    write("sign.txt", "a log")
    assert "2 done" in cli("run", write_suite(methods="mine", plugins="mine.py")).err


def test_a_saved_fit_is_refused_once_its_file_has_changed(cli):
    write_plugin(members=WEIGHTS, fit=READ)
    write("sign.txt", "1")
    suite = write_suite(methods="mine", plugins="mine.py", seeds=1, save="weights")
    cli("run", suite)
    [(run_id, stored)] = rows("SELECT run_id, test_accuracy FROM runs")
    assert fsbench.load_fit(run_id, suite).evaluate().accuracy.mean() == stored
    write("sign.txt", "-1")
    with pytest.raises(fsbench.UserError, match="has changed since the run"):
        fsbench.load_fit(run_id, suite)


BY_PATH = """
    from importlib.util import module_from_spec, spec_from_file_location
    def load(path):
        spec = spec_from_file_location("any", path)
        spec.loader.exec_module(module := module_from_spec(spec))
        return module
"""


def test_files_that_are_loaded_by_path_are_hashed_and_travel():
    write("a/part.py", "SIGN = 1"), write("b/part.py", "SIGN = 1")
    top = f"{BY_PATH}    SIGN = load('a/part.py').SIGN * load('b/part.py').SIGN"
    write_plugin(top=top, fit="self.sign = SIGN")
    earlier = planned()
    write("b/part.py", "SIGN =-1")
    later = planned()
    assert earlier[0].id != later[0].id
    assert accuracy(earlier) > 0.5 > accuracy(later)


@pytest.mark.parametrize(("path", "warned"), [("'other.py'", True), ("self.params.part", False)])
def test_a_file_that_fit_loads_by_path_gets_a_warning_unless_a_parameter_names_it(path, warned):
    write("part.py", "SIGN = 1"), write("other.py", "SIGN = 1")
    members = "class Params(fsbench.Parameters):\n    part: str = 'part.py'"
    write_plugin(top=BY_PATH, members=members, fit=f"self.sign = load({path}).SIGN")
    batch = execute(planned(), "cpu", 1)
    assert (batch.runs[0].status, bool(batch.warnings)) == ("done", warned)


def test_a_default_that_changed_outside_the_code_is_refused(cli, monkeypatch):
    members = "class Params(fsbench.Parameters):\n    sign: int = int(os.environ['SIGN'])"
    write_plugin(top="import os", members=members, fit="self.sign = self.params.sign")
    suite = write_suite(methods="mine", plugins="mine.py")
    monkeypatch.setenv("SIGN", "1")
    assert cli("run", suite).code == 0
    monkeypatch.setenv("SIGN", "-1")
    code, _, err = cli("run", suite, "--set", "mine.sign=-1")
    assert (code, "`sign` in mine is -1, and was 1" in err) == (2, True)
    assert cli("run", suite, "--rerun").code == cli("run", suite).code == 0
    assert rows("SELECT mean < 0.3 FROM summary") == [(True,)]
