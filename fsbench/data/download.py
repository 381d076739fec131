"""Files of the built-in datasets, and fetching them."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pooch
import requests

from fsbench.data.folders import data_folder
from fsbench.errors import DataError

HOST = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class RemoteFile:
    name: str  # within the data folder
    location: str  # repository, commit and path
    sha256: str

    @property
    def path(self) -> Path:
        return data_folder() / self.name

    @property
    def url(self) -> str:
        return f"{(os.environ.get('FSBENCH_MIRROR') or HOST).rstrip('/')}/{self.location}"

    def matches_checksum(self) -> bool:
        try:
            return pooch.file_hash(self.path) == self.sha256
        except OSError as error:
            raise DataError(f"{self.path} cannot be read: {error.strerror}.") from error


def offline() -> bool:
    return os.environ.get("FSBENCH_OFFLINE", "") not in ("", "0")


def fetch(dataset: str, files: Sequence[RemoteFile]) -> None:
    """Download the files that are not on disk. One that is there is never overwritten."""
    try:
        for file in files:
            if not file.path.exists():
                _download(file)
    except DataError as error:
        wanted = "".join(
            f"\n  save {file.url}\n    as {file.path}" for file in files if not file.path.exists()
        )
        raise DataError(f"{dataset} is not on disk, and {error}. To add it:{wanted}") from error


def _download(file: RemoteFile) -> None:
    if offline():
        raise DataError("FSBENCH_OFFLINE forbids downloads")
    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(progressbar=True, chunk_size=1 << 16, timeout=20)
    try:
        pooch.retrieve(
            file.url, file.sha256, file.path.name, file.path.parent, downloader=downloader
        )
    except (requests.ConnectionError, requests.Timeout) as error:
        raise DataError("its server cannot be reached") from error
    except OSError as error:
        raise DataError(f"the download failed ({error})") from error
    except ValueError as error:
        raise DataError(
            f"the download of {file.path.name} failed its checksum and was discarded"
        ) from error
