import ast
import doctest
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import apportion
from apportion import analyses

NAMES = [name for name in dir(apportion) if name != "__version__"]


@pytest.mark.parametrize("name", ["", *NAMES])
def test_each_name_has_an_example_that_runs(name):
    """The example may use whatever its own module has imported."""
    documented = getattr(apportion, name) if name else apportion
    module = sys.modules[getattr(documented, "__module__", "apportion")]
    example = doctest.DocTestParser().get_doctest(
        documented.__doc__ or "", vars(module), name, module.__file__, 0
    )
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    outcome = runner.run(example)
    assert outcome.attempted
    assert not outcome.failed


def test_every_analysis_is_offered_with_its_settings():
    for analysis in analyses.every():
        assert f"analyse_{analysis.key}" in NAMES
        family = (kind.__name__ for kind in analysis.settings.__mro__)
        assert set(family) & set(NAMES)


def test_type_checkers_see_the_names_that_programs_do():
    tree = ast.parse(Path(apportion.__file__).read_text(encoding="utf-8"))
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    seen = {alias.asname: node.module for node in imports for alias in node.names if alias.asname}
    assert sorted(seen) == NAMES
    for name, module in seen.items():
        assert getattr(apportion, name) is getattr(sys.modules[module], name)


def test_the_version_is_given_and_a_misspelt_name_refused():
    assert apportion.__version__ == version("apportion")
    with pytest.raises(AttributeError, match="analyze_survey"):
        _ = apportion.analyze_survey


def test_the_package_and_the_commands_help_import_nothing_heavy():
    program = (
        "import sys, apportion.cli; dir(apportion); apportion.cli._parser().format_help();"
        "print({'numpy', 'pandas', 'pydantic', 'streamlit'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
