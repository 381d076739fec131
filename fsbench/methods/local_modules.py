"""The user's own modules that a plug-in imports: finding them, and importing them from their text.

A module is local unless it is part of Python, of an installed library or of fsbench.
"""

import ast
import importlib.util
import linecache
import pkgutil
import sys
import sysconfig
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from unittest.mock import patch

# These are never the user's own, even if they are installed from a checkout.
LIBRARIES = {"__main__", "fsbench", "numpy", "scipy", "torch", "torch_geometric"}


@dataclass(frozen=True)
class LocalModule:
    name: str
    file: str | None  # None for a package without __init__.py
    source: str
    folders: tuple[str, ...] | None = None  # if it is a package

    def compiled(self) -> CodeType:
        # So that tracebacks quote it on any machine.
        file, lines = self.file or self.name, self.source.splitlines(keepends=True)
        linecache.cache[file] = len(self.source), None, lines, file
        return compile(self.source, file, "exec", dont_inherit=True)


@cache
def is_library(path: str) -> bool:
    place = Path(path).resolve()
    installed = {"site-packages", "dist-packages"}.intersection(place.parts)
    return bool(installed) or place.is_relative_to(Path(sysconfig.get_path("stdlib")).resolve())


class Importer:
    """Gives one plug-in its own local modules, whatever else has been imported under their names.

    `package` is the installed package that the plug-in is part of, which counts as local.
    """

    def __init__(self, known: Sequence[LocalModule], package: str | None) -> None:
        self.modules = {module.name: module for module in known}  # it gains those that are found
        self._package = package
        self._imported: dict[str, ModuleType] = {}

    @contextmanager
    def in_force(self) -> Iterator[None]:
        others = self._swap_in(self._imported)
        sys.meta_path.insert(0, self)
        try:
            # A file that is loaded by its path passes no finder.
            with patch.object(SourceFileLoader, "get_code", self._noting_files()):
                yield
        finally:
            sys.meta_path.remove(self)
            self._imported = self._swap_in(others)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Python calls this for each import."""
        module = self.modules.get(name) or self._add(name, self._found_by_python(name, path))
        if module is None:
            return None
        spec = ModuleSpec(name, _Loader(module), origin=module.file)
        spec.has_location = module.file is not None
        spec.submodule_search_locations = None if module.folders is None else [*module.folders]
        return spec

    def add_later_imports(self, plugin: LocalModule) -> None:
        """Add what the sources would import once their functions run."""
        assert plugin.file
        folder, read = str(Path(plugin.file).parent), set()
        unread = [plugin, *self.modules.values()]
        while unread:
            for module in unread:
                read.add(module)
                for name, whole in _imports(module):
                    for full_name in [name] if whole else self._starting_with(name, folder):
                        self.locate(full_name)
            unread = [module for module in self.modules.values() if module not in read]

    def locate(self, name: str) -> LocalModule | None:
        """Without running it, or its packages."""
        if name in self.modules or name in sys.modules or not name:
            return self.modules.get(name)
        parent_name, _, last = name.rpartition(".")
        if not parent_name:
            return self._add(name, self._found_by_python(name, None))
        parent = self.locate(parent_name)
        return self._add(name, PathFinder.find_spec(last, (parent and parent.folders) or ()))

    def _noting_files(self) -> Callable[[SourceFileLoader, str], CodeType | None]:
        usual = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            spec = ModuleSpec(name, loader, origin=str(loader.path))
            known = (module for module in self.modules.values() if module.file == spec.origin)
            if not self._is_local(name, spec):
                return usual(loader, name)
            module = next(known, None) or self._add(f"{name} (file {len(self.modules)})", spec)
            return module.compiled() if module else None

        return get_code

    def _starting_with(self, start: str, folder: str) -> list[str]:
        package, dot, _ = start.rpartition(".")
        parent = self.locate(package)
        folders = (parent and parent.folders) or () if package else [folder]
        names = (found.name for found in pkgutil.iter_modules(folders, package + dot))
        return [name for name in names if name.startswith(start)]

    def _found_by_python(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        if name.partition(".")[0] in LIBRARIES:
            return None
        finders = (f for f in sys.meta_path if hasattr(f, "find_spec") and type(f) is not Importer)
        return next(filter(None, (finder.find_spec(name, path) for finder in finders)), None)

    def _add(self, name: str, spec: ModuleSpec | None) -> LocalModule | None:
        if spec is None or not self._is_local(name, spec):
            return None
        folders = spec.submodule_search_locations
        source = importlib.util.decode_source(Path(spec.origin).read_bytes()) if spec.origin else ""
        module = LocalModule(name, spec.origin, source, None if folders is None else (*folders,))
        self.modules[name] = module
        return module

    def _is_local(self, name: str, spec: ModuleSpec) -> bool:
        package = name.partition(".")[0]
        if package in LIBRARIES or not (spec.origin or ".py").endswith(".py"):
            return False
        places = [spec.origin] if spec.origin else [*(spec.submodule_search_locations or ())]
        return bool(places) and (package == self._package or not any(map(is_library, places)))

    def _swap_in(self, modules: dict[str, ModuleType]) -> dict[str, ModuleType]:
        """Put these in the place of all local modules, and return those."""
        taken = {
            name: sys.modules.pop(name)
            for name, module in [*sys.modules.items()]
            if name in self.modules or self._holds_local(name, module)
        }
        sys.modules.update(modules)
        return taken

    def _holds_local(self, name: str, module: object) -> bool:
        # Asking a lazy module for an attribute would load it.
        with suppress(AttributeError, KeyError):
            spec = object.__getattribute__(module, "__spec__")
            return spec.name == name and self._is_local(name, spec)
        return False


class _Loader(SourceFileLoader):
    def __init__(self, module: LocalModule) -> None:
        super().__init__(module.name, module.file or next(iter(module.folders or ())))
        self._module = module

    def get_code(self, fullname: str) -> CodeType:
        return self._module.compiled()


def _imports(module: LocalModule) -> Iterator[tuple[str, bool]]:
    """The names that it may import, and whether each is whole, or only known to start so."""
    package = module.name if module.folders is not None else module.name.rpartition(".")[0]

    def absolute(name: str) -> str:
        with suppress(ImportError):
            return importlib.util.resolve_name(name, package)
        return name

    try:
        tree = ast.parse(module.source)
    except SyntaxError:  # which matters only if it is ever imported
        return
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from ((alias.name, True) for alias in names)
            case ast.ImportFrom(name, names, level):
                base = absolute("." * level + (name or ""))
                yield base, True
                yield from ((f"{base}.{alias.name}", True) for alias in names)
            case ast.Call(function, [name, *_]) if _is_import_function(function):
                start = _leading_text(name)
                # A package's name alone stands for "." in a relative import.
                dot = "." if start and not start.strip(".") else ""
                yield absolute(start) + dot, isinstance(name, ast.Constant)


def _is_import_function(function: ast.expr) -> bool:
    return ast.unparse(function).endswith(("import_module", "__import__"))


def _leading_text(expression: ast.expr) -> str:
    """Of "a.b", f"a.{b}", "a." + b, "a.%s" % b or "a.{}".format(b)."""
    match expression:
        case ast.Constant(str(text)):
            return text.partition("%")[0].partition("{")[0]
        case ast.JoinedStr([first, *_]) | ast.BinOp(first) | ast.Call(ast.Attribute(first)):
            return _leading_text(first)
    return ""
