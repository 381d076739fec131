"""Reading the README and the manual."""

import re

from tests.support import REPOSITORY

PAGES = [*sorted(REPOSITORY.glob("*.md")), *sorted((REPOSITORY / "docs").glob("*.md"))]


def page(name):
    [path] = [path for path in PAGES if path.name == name]
    return path.read_text("utf-8")


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.S)


def commands(name):
    """Those of fsbench and its examples, in indented blocks and in scripts."""
    lines = "".join(re.findall(r"(?m)^    .*\n|```bash[^`]*", page(name)))
    return re.findall(r"(?:^ *|&& )((?:fsbench |python examples/).*)", lines, re.M)
