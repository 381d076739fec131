"""Faults that a user can mend. Each message names the cause and what to do."""

import logging
from functools import cache


class UserError(Exception):
    """Bad usage or input."""

    exit_code = 2


class DataError(UserError):
    """A built-in dataset is missing or damaged. Runs on other datasets go on."""

    exit_code = 1


class Infeasible(UserError):
    """A run cannot be formed from this dataset. It is skipped, with the message as its reason."""


@cache
def warn_once(message: str) -> None:
    logging.getLogger("fsbench").warning(message)
