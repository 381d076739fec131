"""A suite's runs for a method outside fsbench, under names that stand for their episodes."""

import re
from dataclasses import dataclass, replace

from fsbench.data.dataset import Task
from fsbench.errors import DataError, UserError
from fsbench.methods.base import GraphMethod, Method, NodeMethod
from fsbench.methods.registry import Registered
from fsbench.runner.plan import Plan, make_plan
from fsbench.suite.entries import Entry
from fsbench.suite.runs import Run
from fsbench.suite.suite import Suite


@dataclass(frozen=True)
class Outsider(Registered):
    """It is planned like any method, and never started."""

    task: Task

    def load(self) -> type[Method]:
        return NodeMethod if self.task == "node" else GraphMethod


def plan_tasks(suite: Suite, name: str = "", version: str = "") -> tuple[Plan, dict[str, Run]]:
    """The plan for one row of that name, and the runs that can be formed, by task."""
    if suite.edges_only:
        raise UserError(f"{suite.name} only measures edges, and has no episodes.")
    entries = [
        Entry(name, Outsider(name, None, version, False, False, True, task), ())
        for task in dict.fromkeys(source.task for source in suite.sources)
    ]
    file = suite.file.model_copy(update={"tuned": [], "measure": []})
    save = ["predictions"] if "predictions" in suite.save else []
    plan = make_plan(replace(suite, file=file, entries=entries, save=save))
    if plan.lacking:
        raise DataError(f"No data for {', '.join(plan.lacking)}. Choose others with --dataset.")
    tasks = {_task_name(run): run for run in plan.runs.values() if run.id not in plan.skipped}
    if not tasks:
        raise UserError(f"No episode can be formed: {next(iter(plan.skipped.values()))}.")
    return plan, tasks


def folder_name(dataset: str) -> str:
    return re.sub(r"[^\w-]", lambda sign: f"%{ord(sign[0]):02X}", dataset)


def _task_name(run: Run) -> str:
    """It ends in a hash of all that decides the episodes, so that no other's can pass for them."""
    assert run.setting
    test, dataset = run.condition.applied_to(run.setting), (run.target or run).source.name
    episodes = run.identity._replace(method="", method_version="").run_id[:10]
    return f"{folder_name(dataset)}-{test.way}way-{test.shot}shot-seed{run.seed}-{episodes}"
