"""The file that `fsbench tune` writes: its suite, extended by the best values."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from fsbench.errors import UserError
from fsbench.files import written_whole
from fsbench.hashing import checksum
from fsbench.report.studies import Study
from fsbench.store.origins import path_from
from fsbench.suite.extending import lineage
from fsbench.suite.schema import Tuned
from fsbench.suite.suite import Suite

HEADING = "# Written by `fsbench tune`, which replaces it only while it is unedited. Checksum: "
KEY = "entry", "dataset", "availability", "split", "holdout", "inductive"
SELDOM_SET = "split", "holdout", "inductive", "exhaustive", "fixed"


class TunedFile:
    """Making one checks that it may be written."""

    def __init__(self, path: Path, suite: Suite) -> None:
        self.path = path
        if any(file.resolve() == path.resolve() for file, _ in lineage(suite.path)):
            raise UserError(f"{path} is the suite, or one that it extends. Name another file.")
        if path.suffix.casefold() != ".toml":
            raise UserError(f"--out is a suite file. Let its name end in .toml, unlike {path}.")
        folder = path.resolve().parent
        self._extends = suite.name if suite.is_shipped else path_from(folder, suite.path)
        self._earlier()

    def write(self, studies: Iterable[Study]) -> None:
        """It keeps the tables that it has for other methods, datasets and settings."""
        tables = [*self._earlier(), *(tuned_table(study) for study in studies if study.best)]
        latest = {str([table.get(key) for key in KEY]): table for table in tables}
        body = tomlkit.dumps({"extends": self._extends, "tuned": [*map(_inline, latest.values())]})
        try:
            with written_whole(self.path.resolve()) as file:
                file.write(f"{HEADING}{checksum(body.encode())}\n{body}".encode())
        except OSError as error:
            raise UserError(
                f"{self.path} cannot be written: {error.strerror}. The trials are stored, so "
                "repeat the command with another --out."
            ) from error

    def _earlier(self) -> list[dict[str, Any]]:
        try:
            heading, _, body = self.path.read_text("utf-8-sig", "replace").partition("\n")
        except FileNotFoundError:
            return []
        except OSError as error:
            raise UserError(f"{self.path} cannot be written: {error.strerror}.") from error
        if heading != HEADING + checksum(body.encode()):
            fault = "has been edited" if heading.startswith(HEADING) else "was not written by tune"
            raise UserError(f"{self.path} {fault}, and is not overwritten. Name another file.")
        keys = tomllib.loads(body)
        if keys["extends"] != self._extends:
            raise UserError(
                f"{self.path} has the tuned values of {keys['extends']}, and is not overwritten. "
                "Name another file."
            )
        return list(keys["tuned"])


def tuned_table(study: Study) -> dict[str, Any]:
    asked, best = study.asked, study.best
    assert best
    tuned = Tuned.model_construct(
        entry=asked.entry,
        dataset=asked.dataset,
        availability=(asked.class_percent, asked.label_percent),
        split=asked.split,
        holdout=asked.holdout,
        inductive=asked.inductive,
        way=asked.way,
        shot=asked.shot,
        method=best.method,
        method_version=best.method_version,
        fingerprint=asked.fingerprint,
        trials=study.spent,
        exhaustive=study.is_exhaustive,
        validation_accuracy=round(best.validation_accuracy or 0, 4),
        params={key: value for key, value in study.chosen.items() if value is not None},
        fixed=asked.fixed,
    )
    keys = tuned.model_dump(mode="json")
    return {key: value for key, value in keys.items() if value or key not in SELDOM_SET}


def _inline(table: dict[str, Any]) -> dict[str, Any]:
    return {key: _on_one_line(v) if isinstance(v, dict) else v for key, v in table.items()}


def _on_one_line(values: dict[str, Any]) -> InlineTable:
    line = tomlkit.inline_table()
    line.update(values)
    return line
