import re
import tomllib
from pathlib import Path

import pytest

from fsbench.data.own.sources import source_makers
from fsbench.data.readers.arrays import USUAL_NAMES
from fsbench.methods.registry import built_in_methods
from tests.docs.pages import PAGES, blocks, page
from tests.support import made_up, rows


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


def test_the_method_that_adapts_at_test_time_passes_its_checks(cli):
    Path("adapted.py").write_text(blocks("own-method.md", "python")[1])
    assert cli("check", "adapted.py").code == 0


def test_the_search_spaces_are_listed(cli):
    listed = " ".join(cli("list", "methods").out.split())
    assert "gamma 0.1 to 1; normalize layer or center" in listed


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


def test_the_tables_for_own_data_are_valid_and_the_usual_names_are_all_listed():
    bodies = [block for block in blocks("own-data.md", "toml") if block.startswith("format")]
    assert len(bodies) == 8
    source_makers({f"d{n}": tomllib.loads(body) for n, body in enumerate(bodies)}, Path("s.toml"))
    for role, names in USUAL_NAMES.items():
        listed = re.search(
            rf"^\| `{role}` .*\|(.*)\|$", page("own-data.md").partition("## Arrays")[2], re.M
        )[1]
        assert set(re.findall(r"\w+", listed.lower())) == set(names)
