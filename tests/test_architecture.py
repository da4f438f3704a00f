import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "core" / "apportion"
LAYERS = [
    {"arrays", "errors", "results", "settings", "stats", "wording", "column_fields", "writing"},
    {"tables"},
    {"drivers", "impact", "journeys"},
    {"samples"},
    {"charts"},
    {"report"},
    {"analyses"},
    {"projects"},
    {"commands", "dashboard"},
    {"cli"},
    {"__init__", "__main__"},
]
RANK = {part: rank for rank, parts in enumerate(LAYERS) for part in parts}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.fixture(scope="module")
def edges():
    """Each file, the part of the package that it is in, and a module that it imports."""
    return [
        (str(path.relative_to(PACKAGE)), path.relative_to(PACKAGE).with_suffix("").parts[0], module)
        for path in PACKAGE.rglob("*.py")
        for module in imports(path)
    ]


def test_imports_point_one_way(edges):
    backward = {
        (file, module[1])
        for file, part, module in edges
        if module[0] == "apportion" and module[1] != part and RANK[module[1]] >= max(RANK[part], 1)
    }
    assert not backward


def test_only_the_dashboard_and_its_launcher_import_streamlit(edges):
    users = {
        file for file, part, module in edges if module[0] == "streamlit" and part != "dashboard"
    }
    assert users == {str(Path("commands/dashboard.py"))}
