"""Two cells' differences on the test episodes that both met."""

from dataclasses import dataclass
from operator import itemgetter

import numpy as np
from duckdb import DuckDBPyConnection

from fsbench.report.results import Result, grouped


@dataclass(frozen=True)
class Pair:
    first: Result
    second: Result
    by_split: list[np.ndarray]  # differences, each [seeds, episodes]
    suites: tuple[str, str] = ("", "")

    @property
    def units(self) -> np.ndarray:
        """[splits, episodes], or [seeds, episodes] if there is one split."""
        if len(self.by_split) == 1:
            return self.by_split[0]
        return np.stack([differences.mean(0) for differences in self.by_split])

    @property
    def unit(self) -> str:
        return "split" if len(self.by_split) > 1 else "seed" if len(self.units) > 1 else "episode"


def differences(connection: DuckDBPyConnection, first: Result, second: Result) -> list[np.ndarray]:
    rows = connection.execute(
        """
        SELECT split, list(a.accuracy - b.accuracy ORDER BY episode)
        FROM all_results AS a
        JOIN all_results AS b
            USING (dataset_fingerprint, holdout, split, seed, episodes_hash, episode)
        WHERE a.group_id IN ? AND b.group_id IN ?
        GROUP BY split, seed ORDER BY split, seed
        """,
        [first.group_ids, second.group_ids],
    ).fetchall()
    return [np.array([d for _, d in seeds]) for seeds in grouped(rows, itemgetter(0)).values()]
