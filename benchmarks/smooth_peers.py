"""The mix-model peers, each run in an environment of its own.

    python3.12 -m venv pymc && pymc/bin/pip install pymc-marketing nutpie
    python -m venv meridian && meridian/bin/pip install google-meridian

Both have two chains, a trend, two yearly harmonics, and the price as a control. PyMC-Marketing has
8 periods of geometric carry-over, logistic saturation and nutpie, and the prior on each channel's
size is in proportion to its spend. Meridian has its default prior on ROI, which does the same, and
750 warm-up and 500 kept draws. The time is that of the fitting call alone.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measure import run_process

CHAINS = 2


def fit_peer(peer, python, table):
    """Seconds, and draws × channels of the mean contribution, for a table of one dated series.

    Its columns are date, sales, price and the channels.
    """
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(file := Path(folder, "mix.csv"), index=False)
        seconds, draws = json.loads(
            run_process(python, __file__, peer, file).output.splitlines()[-1]
        )
    return seconds, np.array(draws)


def pymc_marketing(table, channels, controls):
    from pymc_extras.prior import Prior
    from pymc_marketing.mmm import MMM, GeometricAdstock, LogisticSaturation
    from xarray import DataArray

    spend = table[channels].sum().to_numpy()
    size = Prior("HalfNormal", sigma=DataArray(spend / spend.sum(), dims="channel"), dims="channel")
    model = MMM(
        date_column="date",
        target_column="sales",
        channel_columns=channels,
        control_columns=controls,
        adstock=GeometricAdstock(l_max=8),
        saturation=LogisticSaturation(priors={"beta": size}),
        yearly_seasonality=2,
    )
    start = time.perf_counter()
    sampler = {"chains": CHAINS, "nuts_sampler": "nutpie", "random_seed": 0, "progressbar": False}
    model.fit(table.drop(columns="sales"), table["sales"], **sampler)
    seconds = time.perf_counter() - start
    shares = model.idata.posterior["channel_contribution"].mean("date").sel(channel=channels)
    scale = float(model.idata.constant_data["target_scale"])
    return seconds, scale * shares.to_numpy().reshape(-1, len(channels))


def meridian(table, channels, controls):
    from meridian.analysis.analyzer import Analyzer
    from meridian.data.data_frame_input_data_builder import DataFrameInputDataBuilder
    from meridian.model.model import Meridian

    angles = 2 * np.pi * table["date"].dt.day_of_year / 365.25
    seasons = {f"{w.__name__}{k}": w(k * angles) for w in (np.sin, np.cos) for k in (1, 2)}
    table = table.assign(**seasons, time=table["date"].dt.strftime("%Y-%m-%d"))
    data = DataFrameInputDataBuilder(kpi_type="revenue").with_kpi(table, "sales")
    data = data.with_controls(table, [*controls, *seasons])
    model = Meridian(data.with_media(table, channels, channels, channels).build())
    start = time.perf_counter()
    model.sample_posterior(n_chains=CHAINS, n_adapt=500, n_burnin=250, n_keep=500, seed=0)
    seconds = time.perf_counter() - start
    totals = np.asarray(Analyzer(model).incremental_outcome())
    return seconds, totals.reshape(-1, len(channels)) / len(table)


PEERS = {"PyMC-Marketing": pymc_marketing, "Meridian": meridian}


def main(peer, file):
    table = pd.read_csv(file, parse_dates=["date"])
    channels = list(table.columns.drop(["date", "sales", "price"]))
    table["trend"] = table.index / len(table)
    table["price"] = (table["price"] - table["price"].mean()) / table["price"].std()
    seconds, draws = PEERS[peer](table, channels, ["price", "trend"])
    print(json.dumps([seconds, draws.tolist()]))


if __name__ == "__main__":
    main(*sys.argv[1:])
