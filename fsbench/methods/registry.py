"""Finding methods. A file dropped into node/ or graph/ is all that a built-in needs."""

import importlib
import inspect
import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from types import ModuleType

from fsbench.errors import UserError
from fsbench.methods import graph, node
from fsbench.methods.base import GraphMethod, Method, NodeMethod
from fsbench.methods.plugins import Plugin, installed_plugins, read_plugin
from fsbench.parameters import Parameters


@dataclass(frozen=True)
class Registered:
    """A reference to a method, which a worker on any machine can load."""

    name: str
    plugin: Plugin | None = None

    def load(self) -> type[Method]:
        return (_plugin_methods(self.plugin) if self.plugin else built_in_methods())[self.name]

    @cached_property
    def version(self) -> str:
        declared = str(self.load().version)
        return f"{declared}+{self.plugin.hash}" if self.plugin else declared


def available_methods(plugin_files: Sequence[Path] = ()) -> dict[str, Registered]:
    """The built-in methods, those of installed packages, and those in the given files."""
    methods = {name: Registered(name) for name in built_in_methods()}
    for plugin in dict.fromkeys([*installed_plugins(), *map(read_plugin, plugin_files)]):
        for name in _plugin_methods(plugin):
            if name.casefold() in map(str.casefold, methods):
                raise UserError(f"{plugin.path}: the name '{name}' is taken. Choose another.")
            methods[name] = Registered(name, plugin)
    return methods


@cache
def built_in_methods() -> dict[str, type[Method]]:
    modules = [
        importlib.import_module(found.name)
        for package in (node, graph)
        for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    ]
    return {method.name: method for module in modules for method in _methods_in(module)}


@cache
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
