"""Bringing back the trained model of a stored run."""

import json
from pathlib import Path
from typing import Any

import torch

from fsbench.api.fits import Fit, as_in_a_worker
from fsbench.api.training import on_the_whole_graph
from fsbench.data.catalogue import CATALOGUE
from fsbench.data.dataset import Dataset
from fsbench.errors import UserError
from fsbench.methods.registry import Registered, available_methods
from fsbench.protocol.curves import CurvePoint
from fsbench.protocol.identity import Identity
from fsbench.protocol.problem import Problem
from fsbench.protocol.setting import PROTOCOL_VERSION
from fsbench.runner.devices import parse_devices
from fsbench.store.connection import database_path
from fsbench.store.database import reading
from fsbench.store.identities import IDENTITY_COLUMNS, stored_identity
from fsbench.store.weights import read_weights, weights_folder
from fsbench.suite.sources import suite_plugins, suite_sources

RUN = f"""
    SELECT status, fit_id, weights_hash, params, kept_step, {IDENTITY_COLUMNS}
    FROM runs WHERE run_id = ?
"""
CURVES = "SELECT step, name, value FROM curves WHERE fit_id = ? ORDER BY step, name"


def load_fit(
    run_id: str,
    suite: str | Path | None = None,
    db: str | Path | None = None,
    *,
    device: str = "cpu",
) -> Fit:
    """The fit of a run that saved its weights. A plug-in or a user's data needs its `suite`."""
    database = database_path(db)
    with reading(database) as connection:
        row = connection.execute(RUN, [str(run_id).strip().lower()]).fetchone()
        if row is None:
            raise UserError(
                f"{database} has no run '{run_id}'. To list those with weights: fsbench sql "
                '"SELECT run_id, method, dataset, seed FROM runs WHERE weights_hash IS NOT NULL"'
            )
        status, fit_id, weights_hash, values, kept_step, *columns = row
        curves = [CurvePoint(*point) for point in connection.execute(CURVES, [fit_id]).fetchall()]
    run = stored_identity(columns)
    if status != "done":
        raise UserError(
            f"The run {run_id} has no weights: it is {status}. `fsbench status` says why."
        )
    if run.training_setting is None:
        raise UserError(f"The run {run_id} only measured edges. Name one that trained a method.")
    if weights_hash is None:
        raise UserError(f"The run {run_id} saved no weights. Repeat its suite with --save weights.")
    if run.protocol_version != PROTOCOL_VERSION:
        raise UserError(f"The run {run_id} is of an earlier protocol. Repeat its suite.")

    file = read_weights(weights_folder(database), fit_id, weights_hash)
    method, sandbox = _method(run, json.loads(values), suite).start()
    problem = Problem(_dataset(run, suite), run.training_setting, run.seed)
    params = method.Params.model_validate(json.loads(values), strict=False)
    place = torch.device(parse_devices(device)[0])
    with as_in_a_worker(sandbox, place):
        model = on_the_whole_graph(method, params, problem, file, place, kept_step)
        return Fit(model, problem, curves, sandbox)


def _method(run: Identity, params: dict[str, Any], suite: str | Path | None) -> Registered:
    methods = available_methods(suite_plugins(suite) if suite else [])
    if run.method not in methods:
        raise UserError(f"'{run.method}' is a plug-in. Give the suite that lists it as `suite`.")
    method = methods[run.method]
    if (version := method.version_with(method.file_checksums(params))) != run.method_version:
        raise UserError(
            f"{run.method} has changed since the run, from version {run.method_version} to "
            f"{version}. Go back to that version, or repeat the suite with --save weights."
        )
    return method


def _dataset(run: Identity, suite: str | Path | None) -> Dataset:
    sources = CATALOGUE | (suite_sources(suite) if suite else {})
    if run.dataset not in sources:
        raise UserError(
            f"'{run.dataset}' is not built in. Give the suite that defines it as `suite`."
        )
    dataset = sources[run.dataset].load()
    if dataset.fingerprint != run.dataset_fingerprint:
        raise UserError(
            f"The data or the split of {run.dataset} has changed since the run. Go back to what "
            "it was, or repeat the suite with --save weights."
        )
    return dataset
