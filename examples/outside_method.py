"""A node method that is no plug-in: logistic regression on features smoothed over the graph.

fsbench episodes export quickstart episodes --dataset synthetic-nodes
python examples/outside_method.py episodes predictions.csv
fsbench episodes score quickstart predictions.csv --name logistic --dataset synthetic-nodes
"""

import sys
from functools import cache
from pathlib import Path

import duckdb  # reads Parquet here; pandas.read_parquet needs pyarrow
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

folder, out = map(Path, sys.argv[1:])


def read(path: Path) -> pd.DataFrame:
    return duckdb.read_parquet(str(path)).df()


@cache
def node_features(dataset: str) -> sparse.csr_array:
    data = folder / "data" / dataset
    adjacency, features = (sparse.load_npz(data / f"{x}.npz") for x in ("adjacency", "features"))
    return normalize(adjacency @ features + features)


predictions = []
for task in read(folder / "tasks.parquet").itertuples():
    if task.examples != "nodes":
        sys.exit("This method classifies nodes. Export a node dataset, with --dataset.")
    x = node_features(task.dataset)
    for _, episode in read(folder / "tasks" / task.task / "test.parquet").groupby("episode"):
        # Each episode is solved alone, from its own supports.
        support, query = (episode[episode.role == role] for role in ("support", "query"))
        model = LogisticRegression(C=10).fit(x[support.example.to_numpy()], support.label)
        predicted = model.predict(x[query.example.to_numpy()])
        predictions.append(query.assign(task=task.task, predicted=predicted))
pd.concat(predictions)[["task", "episode", "example", "predicted"]].to_csv(out, index=False)
