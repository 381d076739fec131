"""What well-known tools write is read as the same graph, or refused with a key."""

import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fsbench import UserError
from tests.data.writers import TEXT_WRITERS, WRITERS, Toy, in_a_new_folder, load

TOYS = st.builds(
    Toy.random, st.integers(0, 99), st.integers(8, 16), st.integers(6, 25), st.integers(1, 4)
)


@pytest.mark.parametrize("writer", WRITERS.values(), ids=WRITERS)
@settings(max_examples=6)
@given(TOYS)
def test_a_random_graph_comes_back(writer, toy):
    with in_a_new_folder():
        keys = writer(toy)
        assert toy.is_read_as(load(keys))
        if "edge_layout" in keys:
            with pytest.raises(UserError, match=keys):
                load()


def separated(sign):
    def change(text):
        # Within quotes and brackets, and in a comment, nothing separates cells.
        own = next((old for old in ("\t", ",") if old in re.sub(r"{.*}|#.*", "", text)), " ")
        return re.sub(rf'("[^"]*"|{{.*}}|[#%].*)|{own}', lambda found: found[1] or sign, text)

    return change


CHANGES = {
    **{f"separated by {sign!r}": separated(sign) for sign in ";\t|, "},
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old Mac": lambda text: text.replace("\n", "\r"),
    "empty lines at the end": lambda text: text + "\n\n",
}
# Matrix Market has spaces by definition, and the others' vectors have that sign without quotes.
REFUSED = {"Matrix Market": "separated", "Geom-GCN": "','", "pandas, arrays": "' '"}


@pytest.mark.parametrize("name", TEXT_WRITERS)
def test_a_layout_saved_another_way_is_the_same_or_refused(name):
    toy = Toy.random()
    for way, change in CHANGES.items():
        may_be_refused = any(name.startswith(n) and w in way for n, w in REFUSED.items())
        with in_a_new_folder(), suppress(*[UserError] * may_be_refused):
            keys = TEXT_WRITERS[name](toy)
            for file in Path().iterdir():
                file.write_text(change(file.read_text()), "utf-8", newline="")
            assert toy.is_read_as(load(keys)), way


@pytest.mark.parametrize("name", TEXT_WRITERS)
def test_a_layout_in_another_encoding_needs_its_key(name):
    with in_a_new_folder():
        keys = TEXT_WRITERS[name](toy := Toy.random())
        for file in Path().iterdir():
            file.write_text(file.read_text(), "utf-16")
        with pytest.raises(UserError, match=r"is not utf-8 text.*`encoding`"):
            load(keys)
        assert toy.is_read_as(load(f'{keys}\nencoding = "utf-16"'))
