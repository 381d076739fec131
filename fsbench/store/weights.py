"""Saved weights: one file per fit, in a folder beside the database or inside an export."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from fsbench.errors import UserError
from fsbench.files import written_whole
from fsbench.hashing import checksum

log = logging.getLogger(__name__)
ENDING = ".safetensors"


@dataclass
class SavedFit:
    """A stored training, for a worker to restore."""

    folder: Path
    fit_id: str
    weights_hash: str
    kept_step: int | None
    train_seconds: float
    peak_memory: int | None
    content: bytes | None = field(default=None, repr=False)

    def read(self) -> bytes:
        return self.content or read_weights(self.folder, self.fit_id, self.weights_hash)

    def __getstate__(self) -> dict[str, object]:
        """The file travels with it, and is read only then, so that few are in memory at once."""
        return vars(self) | {"content": self.read()}


def weights_folder(database: Path) -> Path:
    return database.with_name(f"{database.name}.weights")


def fits_in(folder: Path) -> set[str]:
    return {file.stem for file in folder.glob(f"*{ENDING}")}


def write_weights(folder: Path, fit_id: str, content: bytes) -> None:
    try:
        with written_whole(_path(folder, fit_id)) as file:
            file.write(content)
    except OSError as error:
        raise UserError(
            f"Weights cannot be saved in {folder}: {error.strerror}. What was saved before is "
            "kept. Make room or name another place, then repeat the command."
        ) from error


def read_weights(folder: Path, fit_id: str, weights_hash: str) -> bytes:
    """Only the very file that a run recorded."""
    path = _path(folder, fit_id)
    remedy = "To save the weights again, repeat the run with --rerun --save weights."
    try:
        content = path.read_bytes()
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}. {remedy}") from error
    if checksum(content) != weights_hash:
        raise UserError(f"{path} is damaged, or is from another training. {remedy}")
    return content


def copy_weights(origin: Path, folder: Path, hashes: Mapping[str, str]) -> None:
    """Of the fits in `hashes`, unless `folder` has them. One that is lost stops no other."""
    for fit_id, weights_hash in hashes.items():
        with suppress(UserError):
            read_weights(folder, fit_id, weights_hash)
            continue
        try:
            content = read_weights(origin, fit_id, weights_hash)
        except UserError as error:
            log.warning(f"Weights were left out. {error}")
        else:
            write_weights(folder, fit_id, content)


def _path(folder: Path, fit_id: str) -> Path:
    # An imported id is anyone's text, and must not lead out of the folder.
    return folder / Path(f"{fit_id}{ENDING}").name
