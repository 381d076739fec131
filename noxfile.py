"""The project's checks. They run in the current environment, so torch is installed only once."""

import nox

nox.options.default_venv_backend = "none"
IN_PARALLEL = "--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal"
BENCHMARKS = (
    *("nodes", "graphs", "speedups", "large", "labelling", "growth", "harness"),
    *("loading", "workarounds", "released", "devices", "selection"),
)


@nox.session
def lint(session: nox.Session) -> None:
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")


@nox.session
def types(session: nox.Session) -> None:
    session.run("mypy")


@nox.session
def tests(session: nox.Session) -> None:
    session.run("pytest", *IN_PARALLEL, *session.posargs)


@nox.session(default=False, venv_backend="venv")
def lowest(session: nox.Session) -> None:
    """The tests, in an environment of their own with the lowest versions that we declare."""
    session.install("uv")
    project = nox.project.load_toml()["project"]
    declared = [*project["dependencies"], *project["optional-dependencies"]["cluster"]]
    declared += project["optional-dependencies"]["text"]
    install = "uv", "pip", "install", "--quiet", "--compile-bytecode"
    session.run(*install, "--resolution=lowest-direct", *declared)
    session.run(*install, "--editable=.", "hypothesis", "psutil", "pytest", "pytest-xdist")
    session.run("pytest", *IN_PARALLEL, *session.posargs)


@nox.session(default=False)
def benchmark(session: nox.Session) -> None:
    for name in session.posargs or BENCHMARKS:
        session.run("python", "-m", f"benchmarks.{name}")
