"""Users' methods, from a file or from an installed package."""

import importlib
import importlib.util
import linecache
import sys
import traceback
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from fsbench.errors import UserError
from fsbench.hashing import digest


@dataclass(frozen=True)
class Plugin:
    """Its source travels with it, so every worker runs the very text that the run id hashes."""

    path: Path
    source: str
    module: str | None = None  # if it is installed

    @property
    def hash(self) -> str:
        return digest(self.source)

    def execute(self) -> ModuleType:
        try:
            return importlib.import_module(self.module) if self.module else self._execute_source()
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == str(self.path)]
            line = lines[-1] if lines else getattr(error, "lineno", "?")
            cause = traceback.format_exception_only(error)[-1].strip()
            raise UserError(f"{self.path}, line {line}, fails to import: {cause}") from error

    def _execute_source(self) -> ModuleType:
        module = ModuleType(f"fsbench_plugin_{self.hash}")
        module.__file__ = file = str(self.path)
        sys.modules[module.__name__] = module
        # So that it can import its neighbours, and tracebacks quote it on any machine.
        sys.path.append(str(self.path.parent))
        linecache.cache[file] = len(self.source), None, self.source.splitlines(keepends=True), file
        exec(compile(self.source, file, "exec"), vars(module))
        return module


def read_plugin(path: Path, module: str | None = None) -> Plugin:
    try:
        return Plugin(path.resolve(), importlib.util.decode_source(path.read_bytes()), module)
    except (OSError, SyntaxError, UnicodeDecodeError) as error:
        raise UserError(f"The plug-in {path} cannot be read: {error}") from error


def installed_plugins() -> list[Plugin]:
    plugins = []
    for point in entry_points(group="fsbench.methods"):
        try:
            spec = importlib.util.find_spec(point.module)
        except Exception as error:
            raise UserError(f"The plug-in {point.module} fails to import: {error!r}") from error
        if spec is None or spec.origin is None:
            raise UserError(f"The entry point '{point.name}' names no module: {point.module}.")
        plugins.append(read_plugin(Path(spec.origin), point.module))
    return plugins
