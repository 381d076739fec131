import re
import tomllib
from pathlib import Path

import pytest

from fsbench.data.own.sources import source_makers
from fsbench.data.readers.arrays import USUAL_NAMES
from fsbench.methods.registry import built_in_methods
from fsbench.suite.locate import read_toml, shipped_suites
from tests.support import REPOSITORY, made_up, rows

PAGES = [*sorted(REPOSITORY.glob("*.md")), *sorted((REPOSITORY / "docs").glob("*.md"))]


def page(name):
    return (REPOSITORY / "docs" / name).read_text("utf-8")


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.S)


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", path.read_text("utf-8")):
        target = path.parent / file if file else path
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]


def test_every_query_finds_rows(cli):
    for shot in (1, 5):
        made_up("quickstart", "teg", [0.5, 0.6], shot=shot, validation_accuracy=0.7)
    queries = blocks("database.md", "sql")[0].split(";")[:-1]
    assert len(queries) == 10
    assert all(rows(query) for query in queries)


def test_the_example_suite_is_valid(cli):
    Path("s.toml").write_text(blocks("suites.md", "toml")[0])
    out = cli("run", "s.toml", "--dataset", "synthetic-nodes", "--dry-run").out
    assert f"{(1 + 2 + 2) * 2 * 3 * 5} to do" in out


def test_the_example_method_passes_its_checks_and_runs(cli):
    Path("mine.py").write_text(blocks("own-method.md", "python")[0])
    Path("mine.toml").write_text(blocks("own-method.md", "toml")[0])
    assert cli("check", "mine.py").code == 0
    assert cli("run", "mine.toml", "--method=mine", "--seeds=1", "--set=mine.steps=2").code == 0


def test_the_method_that_adapts_at_test_time_passes_its_checks(cli):
    Path("adapted.py").write_text(blocks("own-method.md", "python")[1])
    assert cli("check", "adapted.py").code == 0


def test_the_python_example_runs(cli):
    names = {}
    exec(blocks("python.md", "python")[0], names)
    assert names["cells"].equals(names["same_cells"])
    assert len(names["scores"]) == 200


def test_the_table_of_methods_agrees_with_the_registry():
    lines = [line for line in page("methods.md").splitlines() if line.startswith("| `")]
    cells = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    table = {name.strip("`"): rest for name, *rest in cells}
    assert set(table) == set(built_in_methods())
    for name, method in built_in_methods().items():
        citation, task, trains_on, transductive, _ = table[name]
        assert (task, transductive) == (method.task, "yes" if method.transductive else "no")
        assert (citation == "a control") == method.control
        assert method.control or all(
            word in method.citation for word in re.findall(r"\d{4}|^\w+", citation)
        )
        assert ("labels" in trains_on) == method.uses_labels, name


def test_the_page_on_what_a_run_keeps_works(cli):
    command = re.search(r"fsbench (run .*)", page("saving.md"))[1]
    assert cli(*command.split(), "--set=teg.steps=2").code == 0
    assert all(rows(query) for query in blocks("saving.md", "sql")[0].split(";")[:-1])
    names = {}
    exec(blocks("saving.md", "python")[0], names)
    assert (len(names["one_shot"]), names["vectors"].shape, len(names["labels"])) == (
        50,
        (2, 64),
        3,
    )


def test_the_page_on_tuning_works(cli):
    space = re.search(r"    search_space = .*", page("tuning.md"))[0]
    source = blocks("own-method.md", "python")[0].replace(
        "= 64", "= 64\n        dropout: float = 0"
    )
    Path("mine.py").write_text(f"{source}\n{space}")
    brief = "[params]\nteg.steps = 1\nmine.steps = 1"
    tables = [blocks("own-method.md", "toml")[0], "seeds = 1", brief, *blocks("tuning.md", "toml")]
    Path("mine.toml").write_text("\n".join(tables))
    for command in re.findall(r"^    fsbench (.*)", page("tuning.md"), re.M)[:2]:
        outcome = cli(*command.replace("20", "2").split())
        assert outcome.code == 0
    assert "TEG, mine with 2 trials" in " ".join(outcome.out.split())
    assert "gamma 0.1 to 1; normalize layer or center" in " ".join(
        cli("list", "methods").out.split()
    )


def test_the_page_on_conditions_works(cli):
    Path("mine.py").write_text(blocks("own-method.md", "python")[0])
    robust, transfer = blocks("conditions.md", "toml")
    brief = "[params]\nteg.steps = 1\nmine.steps = 1"
    Path("robust.toml").write_text(f"seeds = 1\nepisodes = 5\n{robust}{brief}")
    for command in re.findall(r"^    fsbench (.*)", page("conditions.md"), re.M):
        assert cli(*command.split()).code == 0
    assert len(rows(blocks("conditions.md", "sql")[0])) == 2 * 3
    assert tomllib.loads(transfer)["test"] == read_toml(shipped_suites()["transfer"])["test"]


def test_the_way_to_a_paper_works(cli):
    def small(text):
        return text.replace("stacks", "synthetic-nodes").replace('"gpn", "tent", ', "")

    Path("mine.py").write_text(blocks("paper.md", "python")[0].replace("= 200", "= 1"))
    paper, sweep, robust = map(small, blocks("paper.md", "toml"))
    Path("paper.toml").write_text(f"seeds = 3\nepisodes = 5\n{paper}[params.teg]\nsteps = 0")
    Path("sweep.toml").write_text(sweep.replace("4, 16, 64, 256", "4, 16"))
    Path("robust.toml").write_text(robust)
    # Other tests check a plug-in and import the reference.
    for command in re.findall(r"^    fsbench (?!check|db)(.*)", page("paper.md"), re.M):
        assert cli(*command.replace("20", "1").split()).code == 0, command
    used = re.findall(r"(?:input|linewidth\]){(\w+)}", blocks("paper.md", "latex")[0])
    assert sorted(used) == sorted(f.stem for f in Path().iterdir() if f.suffix in (".tex", ".pdf"))


def test_the_tables_for_own_data_are_valid_and_the_usual_names_are_all_listed():
    bodies = [block for block in blocks("own-data.md", "toml") if block.startswith("format")]
    assert len(bodies) == 8
    source_makers({f"d{n}": tomllib.loads(body) for n, body in enumerate(bodies)}, Path("s.toml"))
    for role, names in USUAL_NAMES.items():
        listed = re.search(
            rf"^\| `{role}` .*\|(.*)\|$", page("own-data.md").partition("## Arrays")[2], re.M
        )[1]
        assert set(re.findall(r"\w+", listed.lower())) == set(names)
