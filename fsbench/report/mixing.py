"""Cells that stand in one column or row without being alike, and the words that say so.

A table adds up over invocations, and a suite or a method may have been edited in between.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from fsbench.report.budgets import budget_notes
from fsbench.report.results import Result, grouped

OTHER_SETTING, EARLIER_VERSION, UNTUNED, NOT_VERIFIED = "¶", "◊", "°", "?"


class Mixing:
    def __init__(self, results: Sequence[Result]) -> None:
        self._finished = [result for result in results if result.seeds]
        latest_first = sorted(self._finished, key=lambda result: -result.sequence)
        self._has_tuning = any(result.trials is not None for result in self._finished)
        # A column's setting is that of most of its cells, and on a tie the latest.
        self._settings = {
            column: Counter(map(_setting, cells)).most_common(1)[0][0]
            for column, cells in grouped(latest_first, lambda result: result.column).items()
        }
        self._code = {r.entry: _code(r) for r in reversed(latest_first)}
        self._code_of_variants = {r.method: _code(r) for r in reversed(latest_first)}
        # A row's datasets may have parameters, and so files, of their own.
        self._files = {_parameters(r): r.method_version for r in reversed(latest_first)}

    def has_other_setting(self, result: Result) -> bool:
        return bool(result.seeds) and _setting(result) != self._settings[result.column]

    def has_earlier_version(self, result: Result) -> bool:
        return _was_run_here(result) and (
            _code(result) != self._code[result.entry]
            or _code(result) != self._code_of_variants[result.method]
            or result.method_version != self._files[_parameters(result)]
        )

    def is_untuned(self, result: Result) -> bool:
        """Whether it is, in a table of a suite that has or had tuned values."""
        return _was_run_here(result) and not result.trials and self._has_tuning

    def marks(self, *results: Result) -> str:
        marks = {
            OTHER_SETTING: any(map(self.has_other_setting, results)),
            EARLIER_VERSION: any(map(self.has_earlier_version, results)),
            UNTUNED: any(map(self.is_untuned, results)),
            NOT_VERIFIED: any(result.is_unverified for result in results),
        }
        return "".join(filter(marks.get, marks))

    def notes(self, marked: bool = True) -> Iterator[str]:
        """`marked` is whether the cells carry their marks."""
        odd = filter(self.has_other_setting, self._finished)
        for (own, usual), cells in grouped(
            odd, lambda result: (_setting(result), self._settings[result.column])
        ).items():
            has, rest = (
                [part for part in a if part not in b] for a, b in [(own, usual), (usual, own)]
            )
            yield (
                f"{f'{OTHER_SETTING} ' if marked else ''}Not comparable with its column: "
                f"{_places(cells)}, with {', '.join(has)} where the others have {', '.join(rest)}."
            )
        if earlier := [*filter(self.has_earlier_version, self._finished)]:
            yield (
                f"{f'{EARLIER_VERSION} ' if marked else ''}From an earlier version of the method "
                f"than its latest cell here: {_places(earlier)}. Run it there again."
            )
        yield from budget_notes([result for result in self._finished if result.trials])
        if untuned := [*filter(self.is_untuned, self._finished)]:
            yield (
                f"{f'{UNTUNED} ' if marked else ''}Not tuned, since no study matches the method, "
                f"data and setting: {_places(untuned)}."
            )
        if unverified := [result for result in self._finished if result.is_unverified]:
            yield (
                f"{f'{NOT_VERIFIED} ' if marked else ''}Unverified, and never ranked: "
                f"{_places(unverified)}. These predictions were made outside fsbench, which cannot "
                "tell whether each episode was solved alone."
            )


def _was_run_here(result: Result) -> bool:
    return bool(result.seeds) and not result.is_unverified


def _setting(result: Result) -> tuple[str, ...]:
    keys = {"query": result.query, "episodes": result.episodes, "holdout": result.holdout}
    has_gaps = result.finished_splits != list(range(result.splits))
    splits = result.finished_splits if has_gaps else result.splits
    return tuple(f"{key} = {value}" for key, value in {**keys, "splits": splits}.items())


def _code(result: Result) -> tuple[object, ...]:
    without_files = (result.method_version or "").split("+")[:2]
    return result.method, result.protocol_version, *without_files


def _parameters(result: Result) -> tuple[str, str]:
    return result.entry, str(sorted(result.changed_params.items()))


def _places(results: Sequence[Result]) -> str:
    return "; ".join(
        f"{title} on {', '.join(dict.fromkeys(result.dataset_title for result in row))}"
        for title, row in grouped(results, lambda result: result.entry_title).items()
    )
