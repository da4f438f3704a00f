"""Why the ROIs of one channel differ, and which of them to act on."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, isnan
from typing import NamedTuple

from apportion.results import Row
from apportion.triangulation.sources import Design
from apportion.wording import number

_ABOVE: dict[Design, str] = {
    "spend_test": "Its time and place may have been unusually good, or the mix model may give "
    "this channel's effect to others that ran with it.",
    "user_test": "Those tested may respond more than most, or the mix model may give this "
    "channel's effect to others that ran with it.",
    "journeys": "Adverts are aimed at people who are about to buy, which a log cannot fully undo.",
}
_BELOW: dict[Design, str] = {
    "spend_test": "The mix model can credit a channel with demand that its spend merely follows. "
    "A test cannot, though a short one misses slow effects.",
    "user_test": "The mix model can credit a channel with demand that its spend merely follows. "
    "A test cannot, though it misses what it does not track.",
    "journeys": "A log misses offline sales, untracked people and slow effects, and the mix model "
    "can credit a channel with demand that its spend merely follows.",
}


class MeasuredRoi(NamedTuple):
    """One source's ROI of a channel, on the common scale."""

    source: str
    design: Design
    estimate: float
    lower: float
    upper: float
    covers: str
    is_calibrated: bool = False

    @property
    def in_a_sentence(self) -> str:
        return f"the {self.source[0].lower()}{self.source[1:]}"

    @property
    def width(self) -> float:
        return self.upper - self.lower


@dataclass(frozen=True)
class ChannelEvidence:
    """All that is known of one channel's ROI."""

    driver: str
    mix: MeasuredRoi
    marginal: Row
    others: Sequence[MeasuredRoi]
    rests_on_prior: bool

    @property
    def rois(self) -> tuple[MeasuredRoi, ...]:
        return (self.mix, *self.others)

    @property
    def conflicts(self) -> list[MeasuredRoi]:
        """The causal estimates that are independent of the mix model, and clearly differ."""
        return [roi for roi in self.others if roi.design in _ABOVE and self._side(roi)]

    def why(self, roi: MeasuredRoi) -> str:
        """How an estimate stands to the mix model's."""
        if roi.design == "mix":
            basis = "Mostly from its prior" if self.rests_on_prior else "From the records"
            return f"{basis}{' and the lift test' * roi.is_calibrated}, for all of the spend."
        if roi.design == "rule":
            return "Not a cause: it also shares out the sales that would have come anyway."
        if roi.design == "calibration":
            said = "The mix model was fitted to it, so the two are not independent."
        elif side := self._side(roi):
            way, reasons = ("higher", _ABOVE) if side > 0 else ("lower", _BELOW)
            said = f"Clearly {way} than the mix model. {reasons[roi.design]}"
        else:
            said = "It agrees with the mix model, within chance."
        if (
            roi.design in ("calibration", "spend_test")
            and self.marginal.estimate < self.mix.estimate
        ):
            said += (
                " A test of part of the spend tends towards the marginal ROI, which is "
                f"{number(self.marginal.estimate)}."
            )
        return said + " The holdout test moved it, so those two count as one." * roi.is_calibrated

    def choice(self) -> tuple[MeasuredRoi, str]:
        """The one to act on, and the reason. An experiment outranks records, and records a log."""
        tests = [roi for roi in self.others if roi.design in ("spend_test", "user_test")]
        opposed = [roi for roi in tests if roi in self.conflicts]
        if self.mix.is_calibrated:
            rest = ", though another experiment disagrees" * bool(opposed)
            return self.mix, f"it already holds the lift test{rest}"
        if opposed:
            return _surest(opposed), "the mix model disagrees, and an experiment is safer from bias"
        if tests and (test := _surest(tests)).width < self.mix.width:
            return test, "the mix model agrees, and is less precise"
        if tests:
            return self.mix, "an experiment agrees, and is less precise"
        logs = [roi for roi in self.others if roi.design == "journeys"]
        if logs and self.rests_on_prior:
            return _surest(logs), "the records hardly show this channel's ROI"
        if logs and not self.conflicts:
            return self.mix, "journeys agree, and it covers all sales"
        if logs:
            return (
                self.mix,
                "it covers all sales, though only a test can settle why journeys differ",
            )
        return self.mix, "the credit from journeys is not a cause"

    def _side(self, roi: MeasuredRoi) -> int:
        """1 if it is above the mix model by more than chance, −1 if below, and otherwise 0.

        A change in spend earns between the marginal ROI and the average, so it may match either.
        """
        figures = [(self.mix.estimate, self.mix.lower, self.mix.upper)]
        if roi.design == "spend_test" and not isnan(self.marginal.estimate):
            figures.append((self.marginal.estimate, self.marginal.lower, self.marginal.upper))
        below, above = roi.estimate - roi.lower, roi.upper - roi.estimate
        if all(roi.estimate - own > hypot(below, upper - own) for own, _, upper in figures):
            return 1
        return -all(own - roi.estimate > hypot(above, own - lower) for own, lower, _ in figures)


def _surest(rois: Sequence[MeasuredRoi]) -> MeasuredRoi:
    return min(rois, key=lambda roi: roi.width)
