from apportion.dashboard.drivers import results as drivers
from apportion.dashboard.drivers import window
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form
from apportion.drivers.measures.catalogue import SYNERGY, on_basis
from apportion.report import drivers as blocks

BASES: dict[blocks.SynergyBasis, str] = {"mean": "Mean of both", "data": "Data", "model": "Model"}

drivers.heading("Synergy", "Which drivers do more together than apart?")
window.control()
result = drivers.result()
if not result.contributions.pairs:
    show.first_step("A synergy needs at least two drivers.", "pages/data.py")
basis: blocks.SynergyBasis = "mean"
if len(result.model.bases) > 1:
    meaning = "The data basis uses each record's values; the model basis, their distributions."
    basis = Form("synergy").pick("basis", "Basis", BASES, row=True, help=meaning)
show.answer(result, blocks.synergy_sentence(result, basis))
show.blocks(blocks.synergy_matrix(result, basis), blocks.synergy_pairs(result, basis))
show.blocks(*drivers.beside_truth(result, [on_basis(SYNERGY)]))
