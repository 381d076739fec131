"""Progress and the time left, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn


@contextmanager
def progress(total: int, bar: bool = True) -> Iterator[Callable[[str], None]]:
    """Yields a function to call with each run's news. A terminal gets a bar, and a log lines."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), "{task.description}"
    started = time.monotonic()
    bar = bar and console.is_terminal
    with Progress(*columns, console=console, disable=not bar) as shown:
        task = shown.add_task("starting", total=total)

        def advance(news: str) -> None:
            done = int(shown.tasks[0].completed) + 1
            seconds = (time.monotonic() - started) / done * (total - done)
            left = f"{timedelta(seconds=round(seconds))} left"
            shown.update(task, advance=1, description=left)
            console.print(news if bar else f"[{done}/{total}, {left}] {news}")

        yield advance
