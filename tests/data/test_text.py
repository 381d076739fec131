"""Texts as features, and built-in datasets under another split."""

import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import fsbench
from fsbench.data import text_models
from fsbench.data.catalogue import CATALOGUE
from fsbench.data.folders import cache_folder
from fsbench.suite.suite import load_suite
from tests.support import rows, write_suite

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
NODES = """id,label,Title,year,body
c,pet,A kitten,3,"purrs, and the Café cat sleeps"
a,cat,The cat,1,naps in a café
b,tax,Tax,2,is due in April
d,none,,4,
"""
OWN = 'format = "csv"\ntext = ["title", "body"]\n'
WITH_MODEL = f'{OWN}ignore = ["year"]\ntext_model = "{MODEL}"'


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(keys, nodes=NODES):
        Path("nodes.csv").write_text(nodes, "utf-8")
        Path("edges.csv").write_text("source,target\na,b")
        Path("s.toml").write_text(f"[data.mine]\n{keys}", "utf-8")
        return fsbench.load_dataset("mine", suite="s.toml")

    return load


@pytest.fixture
def model(tmp_path, monkeypatch):
    """The real one, which is downloaded if it can be."""
    monkeypatch.delenv("FSBENCH_OFFLINE")
    monkeypatch.setenv("FSBENCH_CACHE", str(tmp_path / "cache"))
    try:
        return text_models._find(MODEL, tmp_path)
    except fsbench.UserError as error:
        pytest.skip(str(error))


def test_the_transfer_suite_names_one_model_for_both_datasets(model):
    suite = load_suite("transfer")
    assert len({source.text_model() for source in suite.test_sources}) == 1
    assert suite.size == 5 * 2 * 3


def test_text_columns_become_words_after_the_numbers(load):
    dataset = load(OWN)
    # year, café, cat
    assert dataset.inputs.features.toarray().tolist() == [
        *([1, 1, 1], [2, 0, 0], [3, 1, 1], [4, 0, 0])
    ]
    assert dataset.texts[:2] == ["The cat naps in a café", "Tax is due in April"]
    assert "Nodes whose text shares no word with another's: 2." in dataset.notes


def test_a_real_model_embeds_once_and_its_floats_are_not_fingerprinted(load, model, monkeypatch):
    dataset = load(WITH_MODEL)
    x = dataset.inputs.features.toarray()
    assert x.shape == (4, 384)
    assert x[0] @ x[2] > 0.5 > x[0] @ x[1]

    monkeypatch.setattr(text_models, "_encode", lambda _, texts: np.ones((len(texts), 384)))
    assert np.array_equal(load(WITH_MODEL).inputs.features.toarray(), x)
    shutil.rmtree(cache_folder())
    elsewhere = load(WITH_MODEL)
    assert elsewhere.inputs.fingerprint != dataset.inputs.fingerprint
    assert elsewhere.fingerprint == dataset.fingerprint
    assert load(WITH_MODEL.replace("sentence-transformers/", "")).fingerprint == dataset.fingerprint

    others = [load(WITH_MODEL, NODES.replace("naps", "sits"))]
    others.append(load(WITH_MODEL.replace('ignore = ["year"]', "")))
    assert others[-1].inputs.features.toarray()[:, 0].tolist() == [1, 2, 3, 4]
    for change in ({"revision": "next"}, {"name": "another"}):
        monkeypatch.setattr(text_models, "_find", lambda *_, c=change: model._replace(**c))
        others.append(load(WITH_MODEL))
    assert len({one.fingerprint for one in [dataset, *others]}) == 5


def test_a_model_in_a_folder_is_known_by_its_files(load, monkeypatch):
    monkeypatch.setattr(text_models, "_encode", lambda _, texts: np.ones((len(texts), 2)))

    def fingerprint(folder, weights):
        Path(folder).mkdir()
        Path(folder, "model.safetensors").write_text(weights)
        return load(f'{OWN}text_model = "{folder}"').fingerprint

    assert fingerprint("one", "a") == fingerprint("moved", "a") != fingerprint("tuned", "b")


def test_a_base_takes_a_models_vectors_in_place_of_its_words(load, monkeypatch):
    small = load(OWN)
    monkeypatch.setitem(
        CATALOGUE, "stacks", replace(CATALOGUE["stacks"], files=(), build=lambda: small)
    )
    monkeypatch.setattr(text_models, "_encode", lambda _, texts: np.c_[[*map(len, texts)]])
    Path("tiny").mkdir()
    derived = load('base = "Stacks"\ntext_model = "tiny"')
    assert derived.inputs.features.toarray().tolist() == [[len(text)] for text in small.texts]
    assert (derived.split, derived.ids.tolist()) == (small.split, list("abcd"))


def test_a_base_gets_another_split_and_stays_labelled_as_generated(cli):
    table = '[data.mine]\nbase = "synthetic-nodes"\nsplit = { train = 9, test = [3, 10, 25] }'
    suite = write_suite(datasets=["mine"], extra=table, seeds=1)
    assert "mine (generated)" in cli("run", suite).out
    assert rows("SELECT DISTINCT list_sort(classes)::TEXT FROM results") == [("[10, 25, 3]",)]
    mine, base = fsbench.load_dataset("mine", suite=suite), fsbench.load_dataset("synthetic-nodes")
    assert (len(mine.split.train), mine.inputs.fingerprint) == (9, base.inputs.fingerprint)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('format = "csv"', "list it in `ignore`, or in `text`"),
        ('format = "csv"\ntext = "abstract"', "text column 'abstract'"),
        ('format = "csv"\ntext = "title"\nignore = ["body"]', "No word is in the texts of two"),
        (f'format = "csv"\ntext_model = "{MODEL}"', "needs texts.*`text`"),
        (f'format = "npz"\npath = "."\ntext_model = "{MODEL}"', "needs texts"),
        (f'base = "ud-ewt"\ntext_model = "{MODEL}"', "ud-ewt has none.*stacks or wordnet"),
        ('base = "stack"', "stacks"),
        ('base = "synthetic-nodes"\nsplit = { train = 60, test = 9 }', "62"),
        (f'{OWN}text_model = "nobody/nothing"', "nobody/nothing.*FSBENCH_OFFLINE.*folder"),
    ],
)
def test_mistakes_name_their_remedy(load, keys, words):
    with pytest.raises(fsbench.UserError, match=words):
        load(keys)


def test_a_missing_extra_is_named(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(fsbench.UserError, match=r"fsbench\[text\]"):
        load(WITH_MODEL)


def test_words_of_any_script_are_kept_whole(load):
    nodes = "id,label,t\na,1,हिन्दी भाषा\nb,2,हिन्दी\nc,3,भाषा язык\nd,4,ЯЗЫК"
    features = load('format = "csv"\ntext = "t"', nodes).inputs.features
    assert features.toarray().tolist() == [[0, 1, 1], [0, 0, 1], [1, 1, 0], [1, 0, 0]]


def test_a_comma_in_prose_is_no_decimal_comma(load):
    nodes = "id;label;x;t\na;1;1.125;1,000 cats\nb;2;0;cats\nc;3;0;\nd;4;0;"
    assert load('format = "csv"\ntext = "t"', nodes).inputs.features[0, 0] == 1.125


@pytest.mark.parametrize(("separator", "end"), [(",", '5" disk'), ("\t", '5"')])
def test_a_stray_quote_swallows_no_rows(load, separator, end):
    nodes = f'id,label,t\na,1,cat\nb,2,cat\nc,3,"All\nd,4,you\ne,5,{end}\nf,6,need'
    with pytest.raises(fsbench.UserError, match="line 4: a cell opens with a quote that line 6"):
        load('format = "csv"\ntext = "t"', nodes.replace(",", separator))
