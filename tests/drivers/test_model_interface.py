"""Code asks a driver model what it does, and each model does what it says."""

import ast
from pathlib import Path

import numpy as np
import pytest

from apportion.drivers import DriverSettings
from apportion.drivers.model_choice import fit
from apportion.drivers.records import prepare
from apportion.samples.mix_worlds import Mix, mix

ROOT = Path(__file__).parents[2]
MODELS = ("smooth", "network")
CLASSES = {"SmoothModel", "BayesianNetwork"}
CHOOSES_THE_MODEL = "model_choice.py"


def branches_on_the_model(source):
    """The lines that compare with a model's name or class."""
    for node in ast.walk(ast.parse(source)):
        is_type_test = isinstance(node, ast.Call) and ast.unparse(node.func) == "isinstance"
        if is_type_test or isinstance(node, ast.Compare | ast.pattern):
            for part in ast.walk(node):
                is_name = isinstance(part, ast.Constant) and part.value in MODELS
                if is_name or getattr(part, "id", getattr(part, "attr", None)) in CLASSES:
                    yield node.lineno


def test_nothing_branches_on_which_model_it_has():
    files = [*(ROOT / "core").rglob("*.py"), *(ROOT / "pages").glob("*.py")]
    found = [
        f"{path.relative_to(ROOT)}:{line}"
        for path in files
        if path.name != CHOOSES_THE_MODEL
        for line in branches_on_the_model(path.read_text(encoding="utf-8"))
    ]
    assert files
    assert not found, "Say what differs in DriverModel, and ask that."


@pytest.mark.parametrize(
    "source",
    [
        "isinstance(model, smooth.SmoothModel)",
        "type(model) is SmoothModel",
        "result.model.name != 'smooth'",
        "name in ('network', 'other')",
        "match model:\n case SmoothModel(): pass",
    ],
)
def test_such_a_branch_is_noticed(source):
    assert list(branches_on_the_model(source))


@pytest.mark.parametrize("name", MODELS)
def test_a_model_does_what_it_says(name):
    world = mix(0, Mix(channels=2, noise=0.01))
    records = prepare(world.table, DriverSettings(**world.roles))
    model, driver = fit(records, name), records.settings.drivers[0]

    without = [{driver: model.neutral[driver]}]
    on_data, on_model = (model.expect(without, basis=basis).rows for basis in ("data", "model"))
    assert len(on_data) > 1
    assert np.array_equal(on_data, on_model) == (model.bases == ("data",))

    coming = records.table.drop(columns=records.settings.target).iloc[-4:].copy()
    dates = records.table[records.settings.date]
    coming[records.settings.date] = records.calendar.following(dates.max(), 4)
    burst = coming.assign(**{driver: [records.table[driver].max(), *coming[driver][1:]]})
    usual, after = (model.forecast(table, draws=False).value[1:] for table in (coming, burst))
    assert np.allclose(usual, after) != model.has_adstock

    levels = np.linspace(0, records.table[driver].max(), 40).tolist()
    answers = model.expect([{driver: level} for level in levels], draws=False).value
    steps = model.steps(driver)
    assert len(set(answers)) == len(levels) if steps is None else len(set(answers)) <= len(steps)
