"""Finding methods. A file dropped into node/ or graph/ is all that a built-in needs."""

import importlib
import inspect
import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from fsbench.errors import UserError
from fsbench.hashing import digest
from fsbench.methods import graph, node
from fsbench.methods.base import GraphMethod, Method, NodeMethod
from fsbench.methods.parameter_files import file_checksums
from fsbench.methods.plugins import Plugin, installed_plugins, read_plugin
from fsbench.methods.sandbox import Sandbox
from fsbench.parameters import Parameters

# Each plug-in's classes as the command imported them, to read their names and parameters from.
_described: dict[Plugin, dict[str, type[Method]]] = {}


@dataclass(frozen=True)
class Registered:
    """A method as a worker on any machine can load it, and as records describe it."""

    name: str
    plugin: Plugin | None
    version: str
    transductive: bool
    control: bool
    uses_labels: bool

    @classmethod
    def of(cls, method: type[Method], plugin: Plugin | None = None) -> "Registered":
        version = f"{method.version}+{plugin.hash}" if plugin else str(method.version)
        flags = map(bool, (method.transductive, method.control, method.uses_labels))
        return cls(method.name, plugin, version, *flags)

    def load(self) -> type[Method]:
        """The class, to read from. To run it, use `start`."""
        return (_described[self.plugin] if self.plugin else built_in_methods())[self.name]

    def start(self) -> tuple[type[Method], Sandbox]:
        """The class, and the sandbox to run it in. A plug-in is imported anew, and within it."""
        sandbox = Sandbox(self.plugin)
        if self.plugin is None:
            return self.load(), sandbox
        with sandbox:
            return _plugin_methods(self.plugin)[self.name], sandbox

    def file_checksums(self, params: dict[str, Any]) -> dict[str, list[str]]:
        return file_checksums(params, self.plugin.path.parent) if self.plugin else {}

    def version_with(self, file_checksums: dict[str, list[str]]) -> str:
        return f"{self.version}+{digest(file_checksums)}" if file_checksums else self.version


def available_methods(plugin_files: Sequence[Path] = ()) -> dict[str, Registered]:
    """The built-in methods, those of installed packages, and those in the given files."""
    methods = {name: Registered.of(method) for name, method in built_in_methods().items()}
    for unread in dict.fromkeys([*installed_plugins(), *map(read_plugin, plugin_files)]):
        with Sandbox(unread) as sandbox:
            assert sandbox.importer
            found = _plugin_methods(unread)
            sandbox.importer.add_later_imports(unread.main)
        plugin = unread.with_imports(sandbox.importer)
        _described[plugin] = found
        for name, method in found.items():
            if name.casefold() in map(str.casefold, methods):
                raise UserError(f"{plugin.path}: the name '{name}' is taken. Choose another.")
            methods[name] = Registered.of(method, plugin)
    return methods


@cache
def built_in_methods() -> dict[str, type[Method]]:
    modules = [
        importlib.import_module(found.name)
        for package in (node, graph)
        for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    ]
    return {method.name: method for module in modules for method in _methods_in(module)}


def _plugin_methods(plugin: Plugin) -> dict[str, type[Method]]:
    found = _methods_in(plugin.execute())
    if not found:
        raise UserError(
            f"{plugin.path} defines no method: a subclass of fsbench.NodeMethod or "
            'fsbench.GraphMethod with a line such as name = "my-method".'
        )
    methods: dict[str, type[Method]] = {}
    for method in found:
        if methods.setdefault(method.name, method) is not method:
            raise UserError(f"{plugin.path} has two methods named '{method.name}'.")
        if fault := _fault(method):
            raise UserError(f"{plugin.path}: {method.__name__} {fault}.")
    return methods


def _methods_in(module: ModuleType) -> list[type[Method]]:
    """The named methods that a module defines, not those it imports."""
    return [
        member
        for _, member in inspect.getmembers(module, inspect.isclass)
        if issubclass(member, Method)
        and member.__module__ == module.__name__
        and "name" in vars(member)
    ]


def _fault(method: type[Method]) -> str | None:
    if not isinstance(method.name, str) or not method.name.strip():
        return "needs a `name` that is text"
    if not issubclass(method, NodeMethod | GraphMethod):
        return "must subclass fsbench.NodeMethod or fsbench.GraphMethod"
    if method.__abstractmethods__:
        return f"lacks `{min(method.__abstractmethods__)}`"
    if not issubclass(method.Params, Parameters):
        return "needs a `Params` that subclasses fsbench.Parameters"
    if any(field.is_required() for field in method.Params.model_fields.values()):
        return "needs a default for each parameter"
    return None
