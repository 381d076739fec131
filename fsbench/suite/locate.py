"""Finding and reading suite files."""

import tomllib
from pathlib import Path
from typing import Any

from fsbench import files
from fsbench.errors import UserError
from fsbench.names import resolve


def shipped_suites() -> dict[str, Path]:
    return {path.stem: path for path in sorted(files.shipped("suites").glob("*.toml"))}


def is_shipped(path: Path) -> bool:
    return path.resolve().parent == files.shipped("suites").resolve()


def locate_suite(name_or_path: str | Path, folder: Path = Path()) -> Path:
    typed, shipped = Path(name_or_path).expanduser(), shipped_suites()
    if (path := folder / typed).is_file():
        return path
    if typed.suffix or len(typed.parts) > 1:
        hint = f" For the shipped suite, name it: {path.stem}." if path.stem in shipped else ""
        raise UserError(f"There is no suite file {path}.{hint}")
    return shipped[resolve(str(name_or_path), shipped, "suite")]


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        hint = " Write paths with /, not \\." if "\\" in str(error) or "hex" in str(error) else ""
        raise UserError(f"{path} is not valid TOML: {error}.{hint}") from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
