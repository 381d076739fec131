"""Doing fits wherever the command's options say, and storing what comes of them."""

import logging
import re
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from fsbench.errors import UserError, warn_once
from fsbench.runner.cluster import run_on_cluster
from fsbench.runner.devices import assign_workers, parse_devices
from fsbench.runner.local import run_in_this_process, run_locally
from fsbench.store import spool
from fsbench.store.connection import Unavailable
from fsbench.store.database import take_in
from fsbench.store.records import Batch
from fsbench.suite.runs import FitRuns

log = logging.getLogger(__name__)
SECONDS_BETWEEN_WRITES = 5.0


@dataclass(frozen=True, kw_only=True)
class Options:
    jobs: int | None = None
    devices: str = "auto"
    threads: int = 1
    scheduler: str | None = None
    shard: str = "1/1"
    rerun: bool = False
    debug: bool = False


class Scheduler:
    """Making one checks the options."""

    def __init__(self, database: Path, options: Options) -> None:
        if options.debug and options.scheduler:
            raise UserError("--debug runs in this process. Leave out --scheduler.")
        self.database, self.options = database, options
        self._shard, self._shards = _parse_shard(options.shard)
        devices = [] if options.scheduler else parse_devices(options.devices)
        self._workers = assign_workers(devices, options.jobs, options.threads)

    def is_in_shard(self, place: int) -> bool:
        return place % self._shards == self._shard - 1

    @contextmanager
    def storing(self, invocation: Batch) -> Iterator[None]:
        """Spool what was asked for, and take the spool in however the work ends."""
        spool.put(self.database, invocation)
        try:
            yield
        finally:
            try:
                take_in(self.database)
            except Unavailable as error:
                log.warning(
                    f"{error} Finished runs are safe in {spool.spool_folder(self.database)}, "
                    "and the next command that can write takes them in."
                )

    def batches(
        self, fits: Sequence[FitRuns], save: Callable[[Batch], None]
    ) -> Generator[Batch, None, None]:
        """As they finish, each after `save` has had it. Closing this ends the workers."""
        written = 0.0
        with closing(self._start(fits, save)) as batches:
            for batch in batches:
                yield batch
                for warning in batch.warnings:
                    warn_once(warning)
                if time.monotonic() - written > SECONDS_BETWEEN_WRITES:
                    with suppress(Unavailable):
                        take_in(self.database, wait=0)
                    written = time.monotonic()

    def _start(
        self, fits: Sequence[FitRuns], save: Callable[[Batch], None]
    ) -> Generator[Batch, None, None]:
        options = self.options
        if address := options.scheduler:
            return run_on_cluster(fits, address, options.devices, options.threads, save)
        if options.debug:
            return run_in_this_process(fits, self._workers[0], options.threads, save)
        return run_locally(fits, self._workers, options.threads, save)


def _parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UserError(f"--shard is I/N, with I from 1 to N, as in 1/4. It cannot be '{text}'.")
    return int(match[1]), int(match[2])
