import ast
import graphlib
import re
import subprocess
import sys
import tomllib

import pytest
from support import ROOT

import pdsurprise

LAYERS = [
    "_help",
    "_constants",
    "_values",
    "_bins",
    "_summaries",
    "_sources",
    "_history",
    "_reference",
    "_options",
    "_format",
    "_align",
    "_signals",
    "_verdict",
    "_report",
    "_profile",
    "_resolve",
    "_explain",
    "_compare",
    "_measures",
    "_information",
    "_models",
    "_guard",
    "_functions",
]
DOORS = ["_accessor", "checks", "dask", "polars", "__init__"]
HOMES = {"pandera": "checks", "dask": "dask", "matplotlib": "_report"}
SOURCES = sorted(path.relative_to(ROOT) for path in (ROOT / "pdsurprise").rglob("*.py"))


def imports(path):
    """The dotted names that a source file imports, anywhere in it."""
    for node in ast.walk(ast.parse((ROOT / path).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = path.parts[: -node.level] if node.level else ()
            module = node.module.split(".") if node.module else []
            yield from ([*start, *module, alias.name] for alias in node.names)


def run(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT)


def test_each_layer_uses_only_those_before_it():
    order = [*LAYERS, *DOORS]
    for path in SOURCES:
        layer = path.parts[1].removesuffix(".py")
        for package, *rest in imports(path):
            if package == "pdsurprise":
                assert order.index(rest[0]) <= order.index(layer), (path, rest)
            assert HOMES.get(package, layer) == layer, (path, package)


def test_no_module_imports_itself_through_others():
    modules = {path.with_suffix("").parts: path for path in SOURCES}
    graph = {
        module: {tuple(name[:n]) for name in imports(path) for n in (len(name) - 1, len(name))}
        & modules.keys()
        for module, path in modules.items()
    }
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(modules)


def test_importing_loads_nothing_heavy():
    loaded = run("import sys, pdsurprise; print(*sys.modules)").stdout.split()
    assert "pdsurprise" in loaded
    assert not {"matplotlib", "dask", "scipy.stats"} & set(loaded)


@pytest.mark.parametrize(
    ("package", "code", "extra"),
    [
        ("matplotlib", "pdsurprise.compare({'a': 2}, {'a': 2}).plot()", "plot"),
        ("dask", "import pdsurprise.dask", "dask"),
    ],
)
def test_a_missing_extra_is_named(package, code, extra):
    error = run(f"import sys, pdsurprise; sys.modules[{package!r}] = None; {code}").stderr
    assert f"extra '{extra}'" in error.splitlines()[-1]


def test_the_public_names():
    functions = {"psi", "kl", "js", "compare", "check", "profile"}
    classes = {"Predictions", "Guard", "Profile", "Report", "DriftError", "DriftWarning"}
    assert set(pdsurprise.__all__) == {*functions, *classes, "checks", "__version__"}
    assert f"## {pdsurprise.__version__}" in (ROOT / "CHANGELOG.md").read_text()


def test_ci_pins_the_oldest_declared_versions():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    declared = " ".join(
        [*project["dependencies"], *extras["plot"], *extras["dask"], *extras["polars"]]
    )
    floors = re.findall(r"(\w+)(?:\[.*?\])?>=([\d.]+)", declared)
    pins = re.findall(r"(\w+)==([\d.]+?)(?:\.0)?$", (ROOT / ".ci/oldest.txt").read_text(), re.M)
    assert sorted(floors) == sorted(pins)


def test_importing_leaves_the_environment_as_it_was():
    code = """
import os
for name in ("PYARROW_IGNORE_TIMEZONE", "SPARK_LOCAL_IP"):
    os.environ.pop(name, None)
before = dict(os.environ)
import pdsurprise, pandera.pandas
print(dict(os.environ) == before)
"""
    assert run(code).stdout.split() == ["True"]
