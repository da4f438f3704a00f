"""A command names the option that changes a guess, or that mends an error or a check."""

import pandas as pd
import pytest

from apportion import __version__
from apportion.cli import main
from apportion.commands import survey
from apportion.commands._output import present
from apportion.errors import InputError
from apportion.impact import SurveySettings, analyse_survey
from apportion.results import Check, Guess
from apportion.samples.survey import satisfaction


@pytest.fixture
def run_as_survey(monkeypatch, command):
    """Runs a function as the handler of a real command that has a few more options."""

    def run(handler, *arguments):
        def register(subcommands, original=survey.register):
            original(subcommands)
            parser = subcommands.choices["survey"]
            parser.add_argument("--holes", dest="hole_meaning", choices=["unknown", "zero"])
            parser.set_defaults(run=handler, options_for={"kinds": "--activity or --condition"})

        with monkeypatch.context() as patch:
            patch.setattr(survey, "register", register)
            table = pd.DataFrame({"y": [1]})
            return command("survey", table, "--outcome", "y", "--driver", "x", *arguments)

    return run


@pytest.mark.parametrize(
    ("setting", "ending"),
    [
        ("hole_meaning", " (Option: --holes unknown|zero)"),
        ("kinds", " (Option: --activity or --condition)"),
        ("level", " (Option: --level)"),
        ("control", ""),  # Another command's.
        ("file", ""),
        ("", ""),
    ],
)
def test_an_error_names_its_option(run_as_survey, setting, ending):
    def refuse(args):
        raise InputError("Say which.", setting=setting)

    run = run_as_survey(refuse)
    assert (run.status, run.err) == (2, f"apportion: Say which.{ending}\n")


def test_guesses_and_checks_name_their_options_and_reach_the_report(run_as_survey, tmp_path):
    settings = SurveySettings(outcome="Satisfaction", drivers=["Days active", "Features used"])
    result = analyse_survey(satisfaction().table, settings)
    guess = Guess("Price was taken for a condition.", ("kinds", "Price"), "condition", {})
    checks = (
        Check("Holes", "review", "Three.", "Say what they mean.", "hole_meaning"),
        Check("Level", "pass", "Fine.", setting="level"),
    )
    result = type(result)(**vars(result) | {"guesses": (guess,), "checks": checks})
    report = tmp_path / "report.html"
    run = run_as_survey(lambda args: present("survey", result, args), "--report", report)
    assert run.err.splitlines() == [
        "[guess] Price was taken for a condition. (Option: --activity or --condition)",
        "[review] Holes: Three. Say what they mean. (Option: --holes unknown|zero)",
        "[pass] Level: Fine.",
    ]
    assert report.read_text(encoding="utf-8").count(guess.sentence) == 1


def test_version(capsys):
    assert (main(["--version"]), capsys.readouterr().out) == (0, f"apportion {__version__}\n")
