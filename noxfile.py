"""The project's checks. They run in the current environment, so torch is installed only once."""

import nox

nox.options.default_venv_backend = "none"
BENCHMARKS = "nodes", "graphs", "growth", "harness", "loading", "workarounds", "released"


@nox.session
def lint(session: nox.Session) -> None:
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")


@nox.session
def types(session: nox.Session) -> None:
    session.run("mypy")


@nox.session
def tests(session: nox.Session) -> None:
    session.run("pytest", "--numprocesses=auto", "--maxprocesses=4", *session.posargs)


@nox.session(default=False)
def benchmark(session: nox.Session) -> None:
    for name in session.posargs or BENCHMARKS:
        session.run("python", "-m", f"benchmarks.{name}")
