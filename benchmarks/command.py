"""The command line that the benchmarks of methods share."""

import argparse
from collections.abc import Collection

from fsbench.data.catalogue import CATALOGUE
from fsbench.data.dataset import Dataset
from fsbench.errors import UserError
from fsbench.names import resolve_all


def chosen(
    methods: Collection[str], datasets: Collection[str] = (), default: Collection[str] = ()
) -> tuple[list[str], dict[str, Dataset]]:
    """The methods asked for, or all, and the datasets asked for, or those in `default`."""
    parser = argparse.ArgumentParser()
    parser.add_argument("methods", nargs="*", metavar="NAME", help=", ".join(methods))
    if datasets:
        parser.add_argument("--dataset", action="append", choices=datasets)
    arguments = parser.parse_args()
    try:
        return (
            resolve_all(arguments.methods or methods, methods, "name"),
            {name: CATALOGUE[name].load() for name in vars(arguments).get("dataset") or default},
        )
    except UserError as error:
        parser.exit(1, f"{error}\n")
