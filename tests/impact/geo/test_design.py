from itertools import combinations

import numpy as np
import pytest

from apportion import GeoDesignSettings, InputError, analyse_geo_design
from apportion.impact.geo.search import RegionSearch, error_precision
from apportion.samples.geo import GeoWorld, long_table, region_name

SALES = GeoWorld(16).sales(56, np.random.default_rng(1))
CHOICES = {"region": "region", "period": "date", "metric": "sales", "periods": 14, "count": 3}


def design(sales=SALES, **choices):
    return analyse_geo_design(long_table(sales), GeoDesignSettings.parse(CHOICES | choices))


def figure(result, measure):
    return result.row("(test)", measure).estimate


@pytest.fixture(scope="module")
def free():
    return design()


def test_the_search_finds_the_best_of_all_groups():
    sizes, every = SALES.mean(axis=1), np.ones(16, dtype=bool)
    precision = error_precision(SALES / sizes[:, None], 14)
    search = RegionSearch(precision, sizes / sizes.sum(), ~every, every, 3, (0, 1))
    best = min(map(np.array, combinations(range(16), 3)), key=search.relative_error)
    assert search.short_list(1)[0].tolist() == best.tolist()


def test_the_command_gives_the_shares_and_the_spend_follows_the_roi(free, command):
    options = [f"--{key}={value}" for key, value in CHOICES.items()]
    found = command("geo-design", long_table(SALES), *options, "--expected-roi=4").table["estimate"]
    shares = {region_name(at): share for at, share in enumerate(SALES.sum(axis=1) / SALES.sum())}
    assert found["share"].drop("(test)").to_dict() == pytest.approx(
        {n: shares[n] for n in free.regions}
    )
    assert found["detectable_lift", "(test)"] == pytest.approx(figure(free, "detectable_lift"))
    assert found["spend_needed", "(test)"] == pytest.approx(figure(free, "detectable_total") / 4)
    assert free.by_length.loc[14, "detectable_lift"] == pytest.approx(
        figure(free, "detectable_lift")
    )


def test_every_limit_is_kept(free):
    smallest = region_name(SALES.sum(axis=1).argmin())
    limited = design(include=[smallest], exclude=free.regions[:1], min_share=0.05, max_share=0.1)
    assert smallest in limited.regions
    assert free.regions[0] not in limited.regions
    assert 0.05 <= figure(limited, "share") <= 0.1
    cheap = design(budget=(budget := figure(free, "spend_needed") / 2))
    assert budget / 3 < figure(cheap, "spend_needed") <= budget


def test_a_region_that_wanders_is_avoided(free):
    wandering, place = SALES.copy(), int(free.regions[0][-2:]) - 1
    wandering[place] *= np.exp(0.06 * np.random.default_rng(0).normal(size=56).cumsum())
    assert free.regions[0] not in design(wandering).regions


def test_the_promise_is_near_what_white_noise_allows():
    sales = 1000 * np.exp(0.05 * np.random.default_rng(0).normal(size=(20, 100)))
    # Three regions against seventeen, and a test of 14 days against 86 before it.
    error = 0.05 * np.sqrt((1 / 3 + 1 / 17) * (1 / 14 + 1 / 86))
    assert figure(design(sales), "detectable_lift") == pytest.approx(2.8 * error, rel=0.3)


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"count": 16}, "a control to spare"),
        ({"periods": 50}, "too short"),
        ({"max_share": 0.001}, "hold from"),
        ({"budget": 0.01}, "cheapest test"),
        ({"include": ["Region 01"], "exclude": ["region 01"]}, "both included and excluded"),
    ],
)
def test_limits_that_cannot_be_met_are_refused_with_what_can(choices, message):
    with pytest.raises(InputError, match=message):
        design(**choices)
