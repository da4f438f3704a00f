import numpy as np
import pandas as pd
import pytest

from apportion.projects import Project
from apportion.tables import FileSteps, Recipe

ROLES = {"target": "sales", "drivers": ["Search", "=tv"], "date": "day", "model": "smooth"}


def exports(folder, days):
    """Daily sales with decimal commas, and a day-by-campaign export that omits days off."""
    random = np.random.default_rng(1)
    dates = pd.date_range("2024-01-01", periods=400)
    spend = pd.DataFrame(random.gamma(2, 50, (400, 3)).round(2), dates, ["Brand", "Generic", "=tv"])
    spend["=tv"] *= np.repeat(random.random(58) < 0.6, 7)[:400]
    sales = 900 + spend @ [2, 2, 1] + random.normal(0, 20, 400)
    sales.head(days).round(2).rename("sales").rename_axis("day").to_csv(
        folder / f"sales{days}.csv", sep=";", decimal=",", date_format="%d/%m/%Y"
    )
    long = spend.head(days).rename_axis(index="day", columns="campaign").stack().rename("cost")
    long[long > 0].to_csv(folder / f"ads{days}.csv")
    return folder / f"sales{days}.csv", folder / f"ads{days}.csv"


def weekly_project(files):
    channels = {"Brand": "Search", "Generic": "Search", "=tv": "=tv"}
    ads = FileSteps(date="day", campaign="campaign", channels=channels, gaps="zero")
    project = Project("Weekly mix", choices={"drivers": dict(ROLES)})
    project.load(
        "drivers", *files, recipe=Recipe(files=[FileSteps(date="day"), ads], period="week")
    )
    return project


@pytest.fixture
def project_of(tmp_path):
    """Makes a driver project from some days of exports, and hands back the files too."""

    def make(days=364):
        files = exports(tmp_path, days)
        return weekly_project(files), files

    return make
