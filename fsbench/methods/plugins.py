"""Users' methods, from a file or from an installed package."""

import importlib
import importlib.util
import sys
import traceback
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from fsbench.errors import UserError
from fsbench.hashing import digest
from fsbench.methods.generators import seed_generators
from fsbench.methods.local_modules import Importer, LocalModule, is_library


@dataclass(frozen=True)
class Plugin:
    """Its sources travel with it, so every worker runs the very text that the run id hashes."""

    path: Path
    source: str = field(repr=False)
    module: str | None = None  # if it is installed
    imported: tuple[LocalModule, ...] = field(default=(), repr=False)

    @property
    def sources(self) -> dict[str, str]:
        """Of the other modules, by name."""
        return {
            module.name: module.source
            for module in self.imported
            if module.source.strip() and Path(module.file or "").resolve() != self.path
        }

    @cached_property
    def hash(self) -> str:
        return digest(self.source, self.sources) if self.sources else digest(self.source)

    def importer(self) -> Importer:
        return Importer(self.imported, self.module and self.module.partition(".")[0])

    def with_imports(self, importer: Importer) -> "Plugin":
        """With the local modules that `importer` has found."""
        return replace(self, imported=tuple(importer.modules.values()))

    def execute(self) -> ModuleType:
        """Call it in the plug-in's sandbox, since importing may change anything."""
        seed_generators(0)  # for what it draws as it is imported
        try:
            return importlib.import_module(self.module) if self.module else self._execute_source()
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == str(self.path)]
            line = lines[-1] if lines else getattr(error, "lineno", "?")
            cause = traceback.format_exception_only(error)[-1].strip()
            raise UserError(f"{self.path}, line {line}, fails to import: {cause}") from error

    @property
    def main(self) -> LocalModule:
        name = self.module or f"fsbench_plugin_{digest(self.source)}"
        return LocalModule(name, str(self.path), self.source)

    def _execute_source(self) -> ModuleType:
        module = sys.modules[self.main.name] = ModuleType(self.main.name)
        module.__file__ = str(self.path)
        # Its neighbours come after the libraries, and before the files of any other folder.
        libraries = [*filter(is_library, sys.path)]
        sys.path[:] = dict.fromkeys([*libraries, str(self.path.parent), *sys.path])
        importlib.invalidate_caches()
        exec(self.main.compiled(), vars(module))
        return module


def read_plugin(path: Path, module: str | None = None) -> Plugin:
    """Its own text. What it imports is not known before it has been executed."""
    try:
        return Plugin(path.resolve(), importlib.util.decode_source(path.read_bytes()), module)
    except (OSError, SyntaxError, UnicodeDecodeError) as error:
        raise UserError(f"The plug-in {path} cannot be read: {error}") from error


def installed_plugins() -> list[Plugin]:
    plugins = []
    for point in entry_points(group="fsbench.methods"):
        # Importing its package to find it would run the user's code outside any sandbox.
        importer = Importer((), point.module.partition(".")[0])
        with importer.in_force():
            module = importer.locate(point.module)
        if module is None or module.file is None:
            raise UserError(f"The entry point '{point.name}' names no module: {point.module}.")
        plugins.append(read_plugin(Path(module.file), point.module))
    return plugins
