"""A whole report: its sections, and what can be said across them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

import pandas as pd

from apportion import __version__
from apportion.drivers import DriverResult
from apportion.drivers.checks.overall import THE_MODEL
from apportion.report.blocks import Format, Section, Table
from apportion.results import Check, Claim, Verdict, worst_verdict
from apportion.wording import count, listing

DEFAULT_TITLE = "What caused the result"
VERDICTS: dict[Verdict, str] = {
    "pass": "Sound",
    "review": "Use with care",
    "fail": "Do not act on this yet",
}
_STANDING: dict[Claim, str] = {
    "causal": "causal",
    "assumed": "causal*",
    "descriptive": "not causal",
}


@dataclass(frozen=True, eq=False)
class Report:
    title: str
    sections: Sequence[Section]
    notes: Sequence[str] = ()
    """Where the data came from, what was done to them, and any analysis that is missing."""
    made: date = field(default_factory=date.today)

    @property
    def shown(self) -> list[Section]:
        """The sections in the user's words."""
        return [section.shown for section in self.sections]

    @property
    def imprint(self) -> str:
        return f"Made with Apportion {__version__} on {self.made:%Y-%m-%d}"

    @property
    def findings(self) -> list[str]:
        """Three sentences: each analysis's answer first, and then their further findings."""
        answers = [section.result.summary for section in self.shown]
        further = [finding for section in self.shown for finding in section.findings]
        return list(dict.fromkeys(answers + further))[:3]

    @property
    def checks(self) -> list[Check]:
        """Where the fit's own checks are here, the one that sums them up would count twice."""
        every = dict.fromkeys(c for section in self.shown for c in section.result.checks)
        has_fit = any(isinstance(section.result, DriverResult) for section in self.sections)
        return [check for check in every if not (has_fit and check.name == THE_MODEL)]

    @property
    def guesses(self) -> list[str]:
        made = (guess for section in self.shown for guess in section.result.guesses)
        return list(dict.fromkeys(guess.sentence for guess in made))

    @property
    def verdict(self) -> Verdict:
        return worst_verdict(self.checks)

    @property
    def trust(self) -> str:
        """Why the verdict is what it is."""
        if self.verdict == "pass":
            return "Every check passes. Each section lists the assumptions that no check can test."
        worst = dict.fromkeys(check.name for check in self.checks if check.verdict == self.verdict)
        state = "failed" if self.verdict == "fail" else "to review"
        return f"{count(len(worst), 'check')} {state}: {listing(worst)}. Read on before you act."

    def side_by_side(self) -> Table | None:
        """Each method's share for every channel that two methods speak of."""
        views = [view for section in self.shown for view in section.channels]
        spelling = {view.channel.strip().casefold(): view.channel for view in reversed(views)}
        shares: dict[str, dict[str, float]] = {}
        for view in views:
            channel = spelling[view.channel.strip().casefold()]
            shares.setdefault(channel, {})[f"{view.method}: {_STANDING[view.claim]}"] = view.share
        compared = {channel: methods for channel, methods in shares.items() if len(methods) > 1}
        if not compared:
            return None
        frame = pd.DataFrame.from_dict(compared, orient="index")
        formats: dict[str, Format] = dict.fromkeys(frame.columns, "percent")
        caption = (
            "Each figure is a share of all that the method credits to its own channels. "
            "Where they disagree, act on a causal method. * If its assumptions hold."
        )
        finding = f"The methods disagree most on {(frame.max(axis=1) - frame.min(axis=1)).idxmax()}"
        listed = frame.reset_index(names="Channel")
        return Table("Methods side by side", listed, caption, formats, finding=finding)
