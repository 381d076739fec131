"""Episodes out, and predictions in."""

import runpy
import sys
from io import StringIO
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fsbench
from fsbench.report.cells import read_results
from fsbench.report.figures.diagnostics import diagnostics_figure
from fsbench.store.database import reading
from tests.support import DATABASE, REPOSITORY, rows, write_own_data, write_suite

pytestmark = pytest.mark.usefixtures("cli")


def read(*parts):
    return duckdb.read_parquet(str(Path("out", *parts))).df()


def exported(cli, **keys):
    assert cli("episodes", "export", write_suite(**keys), "out").code == 0
    return read("tasks.parquet")


def guesses(tasks):
    tests = [read("tasks", task, "test.parquet").assign(task=task) for task in tasks.task]
    queries = pd.concat(tests, ignore_index=True).query("role == 'query'")
    return queries[["task", "episode", "example"]].assign(predicted=0).reset_index(drop=True)


def score(cli, table, name="ours", *flags):
    table.to_csv("p.csv", index=False)
    return cli("episodes", "score", "small.toml", "p.csv", "--name", name, *flags)


def test_a_methods_own_predictions_score_as_its_runs_did_under_every_condition(cli):
    extra = "[test]\nshots = [1, 2]\nsupport_noise = [0, 50]\nquery_imbalance = [0, 2]"
    tasks = exported(cli, seeds=1, extra=extra)
    assert len(tasks) == 6  # at one shot, 50% rounds to no noise
    cli("run", "small.toml", "--save=predictions")
    keys = ["shot", "support_noise", "query_imbalance"]
    own = fsbench.results(
        query=f"""SELECT {", ".join(keys)}, episode, example,
            list_position(classes, predicted) - 1 AS predicted
        FROM predictions JOIN all_results USING (run_id, episode)"""
    )
    table = own.merge(tasks[["task", *keys]]).sample(frac=1, random_state=0)
    duckdb.from_df(table.rename(columns=str.upper)).write_parquet("p.parquet")
    assert cli("episodes", "score", "small.toml", "p.parquet", "--name=ours").code == 0
    columns = "episodes_hash, episode, accuracy, macro_f1, classes, class_total, available_labels"
    query = f"SELECT {columns} FROM all_results WHERE method = '{{}}' ORDER BY 1, 2"
    ours, theirs = (fsbench.results(query=query.format(name)) for name in ("ours", "propagate"))
    assert len(ours) == 30
    pd.testing.assert_frame_equal(ours, theirs)
    compared = pd.read_csv(StringIO(cli("compare", "ours", "propagate", "--format=csv").out))
    assert [*zip(compared.tied, compared.unverified, strict=True)] == [(100, True)] * 6


@pytest.mark.parametrize("inductive", [False, True])
def test_the_files_hold_what_a_plug_in_gets_and_no_test_answer(cli, inductive):
    [task] = exported(cli, seeds=1, availability=[[50, 10]], inductive=inductive).task
    dataset = fsbench.load_dataset("synthetic-nodes")
    for name in ("adjacency", "features"):
        matrix = sparse.load_npz(f"out/data/synthetic-nodes/{name}.npz")
        assert (matrix != getattr(dataset.inputs, name)).nnz == 0
    train, validation, test = (
        read("tasks", task, f"{part}.parquet") for part in ("train", "validation", "test")
    )
    assert np.isin(dataset.labels[train.example], dataset.split.test).any() != inductive
    cli("run", "small.toml")
    labelled = train[train.label >= 0].assign(real=lambda table: dataset.labels[table.example])
    assert [(labelled.real.nunique(), len(labelled))] == rows(
        "SELECT available_classes, available_labels FROM runs"
    )
    assert set(labelled.real) < set(dataset.split.train)
    assert (labelled.groupby("label").real.nunique() == 1).all()
    validation["real"] = dataset.labels[validation.example]
    assert set(validation.real) <= set(dataset.split.validation)
    assert (validation.groupby(["episode", "label"]).real.nunique() == 1).all()
    drawn = fsbench.draw_episodes(dataset, way=3, shot=2, episodes=5).episodes
    assert test.example.tolist() == drawn.examples.flatten().tolist()
    assert test.label.tolist() == ([0, 0, 1, 1, 2, 2] + [-1] * 15) * 5


def test_graphs_ids_and_texts_are_exported(cli):
    write_own_data(lambda node: (f"word{'abcdefgh'[node % 8]}", 1))
    extra = '[data."../own"]\nformat = "csv"\ntext = "x"'
    names = ["../own", "synthetic-graphs"]
    tasks = exported(cli, datasets=names, ways=[2], seeds=1, extra=extra).set_index("examples")
    own = read("data", tasks.dataset["nodes"], "examples.parquet")
    assert own.iloc[0].tolist() == [0, "nöde 0", "worda"]
    assert len(list(Path("out/data").iterdir())) == 2
    graphs = fsbench.load_dataset("synthetic-graphs")
    nodes = read("data/synthetic-graphs/nodes.parquet")
    assert nodes.example.tolist() == graphs.inputs.graph_of_node.tolist()
    train = read("tasks", tasks.task["graphs"], "train.parquet")
    assert set(graphs.labels[train.example]) <= set(graphs.split.train)
    assert "is in use" in cli("episodes", "export", "small.toml", "out").err


def test_wrong_predictions_are_refused_by_name_and_nothing_is_stored(cli):
    good = guesses(exported(cli))
    task, episode, example, _ = good.iloc[-1]
    place = f"example {example} of episode {episode}"

    def with_last(**values):
        return pd.concat([good[:-1], good[-1:].assign(**values)])

    faults = {
        f"1 of the 75 queries of {task}. The first is {place}.": good[:-1],
        f"1 of the 2 tasks. The first is {task}.": good[good.task != task],
        f"row 152: {place} of {task} is predicted in an earlier": pd.concat([good, good[-1:]]),
        f"row 151: example 99999 of episode {episode} of {task} is not": with_last(example=99999),
        f"row 151: example {example} of episode 5 of {task} is not": with_last(episode=5),
        "row 151: 3 is not a class of the episode. They run from 0 to 2": with_last(predicted=3),
        "row 151, column 'predicted': '0.5' is not whole": with_last(predicted=0.5),
        "row 151, column 'predicted': 'cat' is not a number": with_last(predicted="cat"),
        "needs columns headed task, episode, example, predicted": good.drop(columns="episode"),
        "has no predictions for 2 of the 2 tasks": good[:0],
    }
    for words, table in faults.items():
        outcome = score(cli, table)
        assert (outcome.code, words in outcome.err) == (2, True), outcome.err
    assert "a method that fsbench runs itself" in score(cli, good, "TEG").err
    write_suite(query=4)
    assert f"row 2: '{good.task[0]}' names other episodes" in score(cli, good).err
    assert not DATABASE.parent.exists()


def test_the_example_makes_a_row_that_is_marked_and_never_ranked(cli, monkeypatch):
    tasks = exported(cli, methods=["protonet"], extra="[params.protonet]\nsteps = 0")
    example = REPOSITORY / "examples/outside_method.py"
    assert "import fsbench" not in example.read_text("utf-8")
    monkeypatch.setattr(sys, "argv", ["outside_method.py", "out", "logistic.csv"])
    runpy.run_path(example)
    assert score(cli, guesses(tasks), "logistic").code == 0
    assert cli("episodes", "score", "small.toml", "logistic.csv", "--name=logistic").code == 0
    table = cli("run", "small.toml").out.splitlines()
    [protonet, logistic] = [line for line in table if " ± " in line and line[0] in "Pl"]
    assert float(logistic.split()[1]) > float(protonet.split()[1]) + 10
    assert (logistic.strip()[-1], protonet[-1]) == ("?", "*")
    board = fsbench.table("leaderboard", suite="small")
    assert board.mean_rank.fillna(0).tolist() == [1, 0]
    assert "logistic" not in cli("report", "--table=cost").out
    with reading(DATABASE) as connection:
        *_, cost, _ = diagnostics_figure(connection, read_results(connection, "small")).axes
    assert [text.get_text() for text in cost.texts] == ["ProtoNet"]
