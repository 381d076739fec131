import re
from collections import Counter

from tests.support import REPOSITORY

LAYERS = [
    *("data", "protocol", "nn", "methods", "store", "suite"),
    *("report", "runner", "tuning", "exchange", "api", "cli"),
]


def test_imports_point_one_way():
    package = REPOSITORY / "fsbench"
    assert {init.parent.name for init in package.glob("*/__init__.py")} == set(LAYERS)
    for level, layer in enumerate(LAYERS):
        for file in (package / layer).rglob("*.py"):
            imported = set(re.findall(r"(?:from|import) fsbench\.(\w+)", file.read_text("utf-8")))
            assert not imported & set(LAYERS[level + 1 :]), file


def test_a_class_name_has_one_meaning():
    sources = (file.read_text("utf-8") for file in (REPOSITORY / "fsbench").rglob("*.py"))
    names = Counter(name for text in sources for name in re.findall(r"^class (\w+)", text, re.M))
    assert [name for name, count in names.items() if count > 1] == []
