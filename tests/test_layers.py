"""Imports point one way, lazy ones included."""

import ast
import graphlib
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# From the bottom. A package may import only from rows under its own.
LAYERS = [
    {"runtime"},
    {"imaging", "optim"},
    {"artwork", "objectives"},
    {"files", "render"},
    {"export", "painting", "collage", "imagination"},
    {"video"},
    {"api", "cli"},
]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "core").rglob("*.py")
}


def imports(module):
    package = ".".join(MODULES[module].relative_to(ROOT).parent.parts)
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{each.name}" if f"{base}.{each.name}" in MODULES else base for each in node.names)


@pytest.mark.parametrize("package", sorted(module[5:] for module in MODULES if module.count(".") == 1))
def test_a_package_imports_only_those_under_it_and_never_the_host(package):
    (row,) = (number for number, names in enumerate(LAYERS) if package in names)
    used = {name for module in MODULES if f"{module}.".startswith(f"core.{package}.") for name in imports(module)}
    assert {name.split(".")[1] for name in used if name.startswith("core.")} <= {package}.union(*LAYERS[:row])
    assert not {name.partition(".")[0] for name in used} & {"comfy", "comfy_api", "folder_paths", "server", "nodes"}


def test_no_modules_import_each_other_in_a_cycle():
    graph = {module: set(imports(module)) & MODULES.keys() for module in MODULES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES) > 50
