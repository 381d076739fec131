"""Files of the built-in datasets, and fetching them."""

import hashlib
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

import pooch
import requests
from tqdm import tqdm

from fsbench.data.folders import data_folder
from fsbench.errors import DataError
from fsbench.files import written_whole

HOST = "https://raw.githubusercontent.com"
AT_ONCE, MOST_LISTED = 8, 4
PAUSES = 0.5, 2.0  # seconds before each further try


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
        _download_all(dataset, [file for file in files if not file.path.exists()])
    except DataError as error:
        missing = [file for file in files if not file.path.exists()]
        wanted = how_to_add(missing[:MOST_LISTED])
        if more := missing[MOST_LISTED:]:
            wanted += f"\n  and {len(more)} more, which `fsbench data verify {dataset}` lists"
        raise DataError(f"{dataset} is not on disk, and {error}. To add it:{wanted}") from error


def how_to_add(files: Sequence[RemoteFile]) -> str:
    return "".join(f"\n  save {file.url}\n    as {file.path}" for file in files)


def _download_all(dataset: str, files: Sequence[RemoteFile]) -> None:
    if not files:
        return
    if offline():
        raise DataError("FSBENCH_OFFLINE forbids downloads")
    shares = dict.fromkeys(files, 0.0)
    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(total=len(files), desc=dataset, bar_format=layout) as bar:

        def report(file: RemoteFile, share: float) -> None:
            with bar.get_lock():
                shares[file] = share
                bar.update(sum(shares.values()) - bar.n)

        pool = ThreadPoolExecutor(AT_ONCE)
        try:
            for done in as_completed(pool.submit(_download, file, report) for file in files):
                done.result()
        finally:
            pool.shutdown(cancel_futures=True)


def _download(file: RemoteFile, report: Callable[[RemoteFile, float], None]) -> None:
    for pause in (*PAUSES, None):
        try:
            return _try_download(file, report)
        except (requests.RequestException, DataError) as error:
            if pause is None or _is_lasting(error):
                raise DataError(_cause(error)) from error
            time.sleep(pause)
        except OSError as error:
            raise DataError(f"{file.path} cannot be written ({error.strerror})") from error


def _try_download(file: RemoteFile, report: Callable[[RemoteFile, float], None]) -> None:
    with requests.get(file.url, stream=True, timeout=20) as response:
        response.raise_for_status()
        size, hasher = int(response.headers.get("Content-Length", 0)), hashlib.sha256()
        with written_whole(file.path) as draft:
            for chunk in response.iter_content(1 << 16):
                draft.write(chunk)
                hasher.update(chunk)
                report(file, min(response.raw.tell() / size, 1) if size else 0)
            if hasher.hexdigest() != file.sha256:
                raise DataError(
                    f"the download of {file.path.name} failed its checksum and was discarded"
                )
    report(file, 1)


def _is_lasting(error: Exception) -> bool:
    """Whether the server refused the request itself, and not for being busy."""
    response = getattr(error, "response", None)
    return response is not None and response.status_code in (400, 401, 403, 404, 410)


def _cause(error: Exception) -> str:
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "its server cannot be reached"
    return str(error) if isinstance(error, DataError) else f"the download failed ({error})"
