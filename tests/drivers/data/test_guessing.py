import numpy as np
import pandas as pd
import pytest

from apportion.drivers.data.role_guesses import guess_roles

CHANNELS = ["mail", "video", "radio"]


@pytest.fixture
def media():
    """Abbreviated names, which do not say which columns are money."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"Week": np.arange(1, 105), "sales": rng.normal(900, 50, 104)})
    for channel in CHANNELS:
        spend = rng.gamma(1, 100, 104)
        table[f"mi_{channel}"] = spend * rng.uniform(150, 250, 104)
        table[f"ms_{channel}"] = spend
    return table.assign(mi_texts=rng.gamma(1, 9, 104), stores=rng.integers(70, 90, 104))


def test_of_two_families_for_the_same_channels_only_the_spend_drives(media):
    roles = guess_roles(media)
    assert roles["drivers"] == [*(f"ms_{channel}" for channel in CHANNELS), "mi_texts"]
    assert roles["confounders"] == ["stores"]


def test_families_that_do_not_go_together_all_drive(media):
    apart = media.assign(**media.filter(like="mi_")[::-1].reset_index(drop=True))
    assert set(apart.filter(like="_")) <= set(guess_roles(apart)["drivers"])


def test_numbered_weeks_are_the_date_but_a_weekday_is_not(media):
    assert guess_roles(media)["date"] == "Week"
    assert guess_roles(media.assign(Week=media["Week"] % 7))["date"] is None
    assert guess_roles(media.assign(Week="Week " + media["Week"].astype(str)))["date"] == "Week"
    assert guess_roles(pd.concat([media, media.head(2)], ignore_index=True))["date"] == "Week"


def test_a_channels_exposure_is_left_out_beside_its_spend(media):
    names = {"ms_mail": "mail_S", "mi_mail": "mail_I", "ms_video": "video_S"}
    table = media[["sales", *names]].rename(columns=names)
    table["video_clicks"] = table["video_S"] // 2
    assert guess_roles(table)["drivers"] == ["mail_S", "video_S"]


def test_a_currency_in_its_name_does_not_make_the_target_a_spend(media):
    assert guess_roles(media.rename(columns={"sales": "Sales ($)"}))["target"] == "Sales ($)"
