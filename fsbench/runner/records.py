"""Runs and their outcomes as rows for the database."""

import platform
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any, Literal

from fsbench.protocol.problem import Problem
from fsbench.protocol.scoring import Outcome
from fsbench.protocol.setting import PROTOCOL_VERSION
from fsbench.suite.runs import Run

Status = Literal["done", "failed", "skipped"]


def now() -> str:
    return datetime.now(UTC).replace(tzinfo=None).isoformat()


def run_row(run: Run, status: Status, error: str | None = None, **results: Any) -> dict[str, Any]:
    method = run.method.load()
    setting = vars(run.setting).copy() if run.setting else {}
    return {
        "run_id": run.id,
        "group_id": run.group_id,
        "method": run.method.name,
        "method_version": run.method.version,
        "params": run.params,
        "changed_params": run.changed_params,
        "transductive": method.transductive,
        "control": method.control,
        "uses_labels": method.uses_labels,
        "dataset": run.source.name,
        "dataset_fingerprint": run.fingerprint,
        "generated": run.source.generated,
        "test_episodes": setting.pop("episodes", None),
        **setting,
        "seed": run.seed,
        "measures": run.measures,
        "protocol_version": PROTOCOL_VERSION,
        "versions": _versions(),
        "status": status,
        # An exception's text may hold anything, and the database takes valid UTF-8 alone.
        "error": error and error.encode(errors="replace").decode(),
        "finished_at": now(),
        **results,
    }


def episode_rows(problem: Problem, outcome: Outcome) -> list[dict[str, Any]]:
    episodes = problem.test_episodes
    total = episodes.answers.shape[1]
    columns = episodes.classes.tolist(), outcome.class_correct.tolist(), outcome.macro_f1.tolist()
    return [
        {
            "episode": number,
            "correct": sum(class_correct),
            "total": total,
            "accuracy": sum(class_correct) / total,
            "macro_f1": macro_f1,
            "classes": [problem.dataset.class_name(label) for label in classes],
            "class_correct": class_correct,
        }
        for number, (classes, class_correct, macro_f1) in enumerate(zip(*columns, strict=True))
    ]


@cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("fsbench", "torch", "numpy", "scipy")}
    return {**libraries, "python": platform.python_version()}
