"""The commands: they parse, call and print."""

import io
import sys

from fsbench.cli.interrupts import ended_by_ctrl_c
from fsbench.errors import UserError


def main() -> None:
    with ended_by_ctrl_c():
        from fsbench.cli.commands import app  # here, since Ctrl-C may come during the imports

        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        try:
            app(prog_name="fsbench")
        except UserError as error:
            print(f"Error: {error}", file=sys.stderr)
            sys.exit(error.exit_code)


def __getattr__(name: str) -> object:
    """`app` is here for programs that call the commands themselves."""
    if name != "app":
        raise AttributeError(name)
    from fsbench.cli.commands import app

    return app
