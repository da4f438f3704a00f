from dataclasses import replace

import streamlit as st

from apportion.dashboard.drivers import monitors, window
from apportion.dashboard.drivers import results as drivers
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form
from apportion.drivers import DriverResult
from apportion.drivers.budget.measures import MARGINAL_ROI
from apportion.drivers.measures.catalogue import DIRECT_EFFECT, SYNERGY, TOTAL_EFFECT, on_basis
from apportion.report import drivers as blocks
from apportion.report.slopes import EFFECTS_TITLE, Slopes
from apportion.results import tidy

BASES: dict[blocks.SynergyBasis, str] = {"mean": "Mean of both", "data": "Data", "model": "Model"}


def curves_tab(result: DriverResult) -> None:
    form, offered, slopes = Form("curves"), blocks.with_curves(result), Slopes(result)
    show.answer(result, slopes.sentence())
    with st.container(horizontal=True):
        names = form.several("names", "Variables", offered, placeholder="All drivers")
        common = form.pick("scale", "Scale", {"own": "Original", "common": "0 to 100"}, row=True)
        change = form.pick("height", "Show", {"change": "Change", "mean": "Expected"}, row=True)
    names = names or [name for name in offered if name in result.settings.drivers]
    draw = blocks.curves_overlaid if common == "common" else blocks.curve_panels
    if names:
        show.chart(
            draw(result, names, change=change == "change", truth=drivers.true_curves(result))
        )
    leading, *others = slopes.tables()
    show.table(leading)
    if others:
        with st.expander(EFFECTS_TITLE):
            show.blocks(*others)
    marginal = replace(result, table=tidy(slopes.marginal.values()))
    show.blocks(
        *drivers.beside_truth(result, [MARGINAL_ROI], marginal)
        or drivers.beside_truth(result, [DIRECT_EFFECT, TOTAL_EFFECT])
    )


def synergy_tab(result: DriverResult) -> None:
    if not result.contributions.pairs:
        st.info("A synergy needs at least two drivers.")
        return
    basis: blocks.SynergyBasis = "mean"
    if len(result.model.bases) > 1:
        meaning = "The data basis uses each record's values; the model basis, their distributions."
        basis = Form("synergy").pick("basis", "Basis", BASES, row=True, help=meaning)
    show.answer(result, blocks.synergy_sentence(result, basis))
    show.blocks(blocks.synergy_matrix(result, basis), blocks.synergy_pairs(result, basis))
    show.blocks(*drivers.beside_truth(result, [on_basis(SYNERGY)]))


TABS = {"Curves": curves_tab, "Synergy": synergy_tab, "Monitors": monitors.monitors}

drivers.heading("Response curves", "What happens to the result as one driver rises, or two?")
window.control()
found = drivers.result()
with show.open_tab(*TABS) as tab:
    TABS[tab](found)
