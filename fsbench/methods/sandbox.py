"""Keeping what a method does to its process away from everything else in that process.

It guards against accidents, and not against malice. Workers go further, and give each of a
plug-in's fits a process of its own.
"""

from contextlib import ExitStack

from fsbench.data.cache import kept_apart
from fsbench.methods.generators import GeneratorState
from fsbench.methods.global_state import GlobalState, reset_switches
from fsbench.methods.plugins import Plugin


class Sandbox:
    """What is changed within `with sandbox:` is undone on leaving, and holds again on re-entering.

    It starts from torch's defaults. A class that the caller has imported is `given`: it starts
    from the caller's state, since importing it may have set that.
    """

    def __init__(self, plugin: Plugin | None = None, *, given: bool = False) -> None:
        self.importer = plugin.importer() if plugin else None
        self._cache = plugin.hash if plugin else "given" if given else None
        self._given = given
        self._state: GlobalState | None = None

    def __enter__(self) -> "Sandbox":
        with ExitStack() as stack:
            stack.enter_context(GeneratorState().replayed())
            stack.callback(GlobalState().apply)
            stack.enter_context(kept_apart(self._cache))
            if self.importer:
                stack.enter_context(self.importer.in_force())
            if self._state:
                self._state.apply()
            elif not self._given:
                reset_switches()
            self._undo = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._undo:
            self._state = GlobalState()
