import re

from tests.support import REPOSITORY

LAYERS = ["data", "protocol", "nn", "methods", "store", "suite", "report", "runner", "api", "cli"]


def test_imports_point_one_way():
    package = REPOSITORY / "fsbench"
    assert {init.parent.name for init in package.glob("*/__init__.py")} == set(LAYERS)
    for level, layer in enumerate(LAYERS):
        for file in (package / layer).rglob("*.py"):
            imported = set(re.findall(r"(?:from|import) fsbench\.(\w+)", file.read_text("utf-8")))
            assert not imported & set(LAYERS[level + 1 :]), file
