"""Finding methods. A file dropped into node/ or graph/ is all that a built-in needs."""

import importlib
import inspect
import pkgutil
from functools import cache
from types import ModuleType

from fsbench.methods import graph, node
from fsbench.methods.base import Method


@cache
def built_in_methods() -> dict[str, type[Method]]:
    modules = [
        importlib.import_module(found.name)
        for package in (node, graph)
        for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    ]
    return {method.name: method for module in modules for method in methods_in(module)}


def methods_in(module: ModuleType) -> list[type[Method]]:
    """The named methods that a module defines, not those it imports."""
    return [
        member
        for _, member in inspect.getmembers(module, inspect.isclass)
        if issubclass(member, Method)
        and member.__module__ == module.__name__
        and "name" in vars(member)
    ]
