import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "core" / "apportion"
LAYERS = [
    {
        "arrays",
        "caching",
        "column_fields",
        "errors",
        "results",
        "settings",
        "stats",
        "threads",
        "wording",
        "writing",
    },
    {"tables"},
    {"drivers", "impact", "journeys"},
    {"samples", "triangulation"},
    {"charts"},
    {"report"},
    {"analyses"},
    {"projects", "notebook"},
    {"commands", "dashboard"},
    {"cli"},
    {"__init__", "__main__"},
]
RANK = {part: rank for rank, parts in enumerate(LAYERS) for part in parts}


@pytest.fixture(scope="module")
def trees():
    """By the dotted name of each module within the package, such as "tables.__init__"."""
    return {
        ".".join(path.relative_to(PACKAGE).with_suffix("").parts): ast.parse(path.read_bytes())
        for path in PACKAGE.rglob("*.py")
    }


def imported_by(tree):
    """Imports within functions, and those for type checkers, count too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.fixture(scope="module")
def imports(trees):
    """The package's own modules that each module imports."""

    def module_of(name):
        while name and name not in trees and f"{name}.__init__" not in trees:
            name = name.rpartition(".")[0]
        return name if name in trees else f"{name}.__init__".lstrip(".")

    return {
        module: {
            module_of(name.removeprefix("apportion."))
            for name in imported_by(tree)
            if name.startswith("apportion.") and name != "apportion.__version__"
        }
        for module, tree in trees.items()
    }


def part_of(module):
    return module.partition(".")[0]


def test_imports_point_one_way(imports):
    backward = {
        (module, other)
        for module, others in imports.items()
        for other in others
        if part_of(other) != part_of(module)
        and RANK[part_of(other)] >= max(RANK[part_of(module)], 1)
    }
    assert not backward


def test_only_a_users_call_reaches_the_notebook_view(trees):
    """`Result` finds it by name, so the imports above would not show an engine that used it."""
    users = {
        module
        for module, tree in trees.items()
        for node in ast.walk(tree)
        if getattr(node, "value", None) == "apportion.notebook"
        or (isinstance(node, ast.Attribute) and node.attr in ("charts", "_repr_html_"))
    }
    assert {module for module in users if RANK[part_of(module)] <= RANK["analyses"]} == {"results"}


def test_the_smooth_model_knows_nothing_of_its_fitting_or_its_use(imports):
    model = [module for module in imports if module.startswith("drivers.smooth.model.")]
    later = ("drivers.smooth.inference.", "drivers.smooth.prediction.", "drivers.smooth.__init__")
    assert model
    assert not {(one, other) for one in model for other in imports[one] if other.startswith(later)}


def test_no_modules_import_each_other_in_a_circle(imports):
    TopologicalSorter(imports).prepare()  # Raises CycleError, which names the circle.


def test_one_class_name_means_one_thing(trees):
    homes = defaultdict(list)
    for module, tree in trees.items():
        for node in (node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)):
            homes[node.name].append(module)
    assert not {name: modules for name, modules in homes.items() if len(modules) > 1}


def test_only_the_dashboard_and_its_launcher_import_streamlit(trees):
    users = {
        module
        for module, tree in trees.items()
        if part_of(module) != "dashboard" and "streamlit" in map(part_of, imported_by(tree))
    }
    assert users == {"commands.dashboard"}
