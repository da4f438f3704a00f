"""What goes on which slide: a short story first, and all the details in an appendix."""

import io
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from pptx.enum.text import PP_ALIGN

from apportion.report.blocks import Chart, Section, Table, first_sentence
from apportion.report.overview import VERDICTS, Report
from apportion.report.slides.canvas import LINE_HEIGHT, QUIET, printable, text_height
from apportion.report.slides.figures import drawings
from apportion.report.slides.layouts import Layouts
from apportion.report.slides.tables import Cells, evenly_cut, table_parts
from apportion.report.slides.template import open_template, plain_template
from apportion.results import CLAIMS, Check, Verdict, worst_first
from apportion.wording import count, unbroken

_VERDICT_FILLS: dict[Verdict, str] = {"fail": "#fbdfd9", "review": "#fdf0d5", "pass": "#e0f3ea"}
_MOST_CHECKS_IN_THE_STORY = 5
_BULLET_SIZES = (1.5, 1.35, 1.2, 1.05, 0.95)  # As multiples of a chart's text.
_FEWEST_FINDINGS = 3
_CAPTION_SIZE = 0.85
_FIGURE = re.compile(r"[^\s\d]{0,4}\u00a0? ?\d|–?$")


def slide_deck(report: Report, template: bytes | None = None) -> bytes:
    """The report as a .pptx file. `template` is the content of a .pptx or .potx file."""
    presentation = plain_template() if template is None else open_template(template)
    deck = _Deck(Layouts(presentation))
    deck.layouts.cover(report.title, report.imprint)
    deck.story(report)
    deck.appendix(report)
    about = presentation.core_properties
    about.title, about.author = printable(report.title)[:255], "Apportion"
    about.last_modified_by = about.author
    presentation.save(file := io.BytesIO())
    return file.getvalue()


def leading_blocks(section: Section) -> list[Chart | Table]:
    """Where none is marked, the first chart shows the section's answer."""
    if marked := [block for block in section.blocks if block.leads]:
        return marked
    return sorted(section.blocks, key=lambda block: isinstance(block, Table))[:1]


class _Deck:
    def __init__(self, layouts: Layouts) -> None:
        self.layouts = layouts
        self._left_out: list[str] = []
        self._said = ""

    def story(self, report: Report) -> None:
        told = [
            (section, block, block.finding or first_sentence(section.result.summary))
            for section in report.shown
            for block in leading_blocks(section)
        ]
        subjects = {_as_title(finding): section.title for section, _, finding in told}
        titles = [section.title for section in report.shown]
        for section in report.shown:
            # The leading finding is the gist of the summary, so that would only repeat it.
            further = [*section.findings, *(b.finding for b in section.blocks if b.has_slide)]
            for finding in map(
                _as_title, [section.result.summary] * (not section.blocks) + further
            ):
                is_said = any(finding.startswith(said) for said in subjects)
                if finding and len(subjects) < _FEWEST_FINDINGS and not is_said:
                    subjects[finding] = section.title
        subjects = dict(sorted(subjects.items(), key=lambda row: titles.index(row[1])))
        rows = _by_subject([(subject, f"{finding}.") for finding, subject in subjects.items()])
        rows.append([VERDICTS[report.verdict], first_sentence(report.trust)])
        fills = {(len(rows), 0): _VERDICT_FILLS[report.verdict]}
        self._text_table("In short", ["Subject", "Finding"], rows, fills)
        for section, block, finding in told:
            self._block(section, block, finding)
        self._trust(report)
        self._said = " ".join(finding for _, finding in rows)

    def appendix(self, report: Report) -> None:
        source = report.notes if len(report.notes) == 1 else ()  # Too little for a slide.
        self.layouts.cover("Appendix", " ".join(source) or report.title)
        unsaid = [
            (section.title, each)
            for section in report.shown
            for each in (section.result.summary, *section.findings)
            if each not in self._said
        ]
        self._text_table("The findings in full", ["Subject", "Finding"], _by_subject(unsaid), {})
        if compared := report.side_by_side():
            self._block(None, compared, compared.finding or compared.title)
        guessed: set[str] = set()
        for section in report.shown:
            result, leading = section.result, leading_blocks(section)
            for block in (
                each for each in section.blocks if each.has_slide and each not in leading
            ):
                self._block(section, block, block.finding or block.title)
            passed = sum(check.verdict == "pass" for check in result.checks)
            tally = f"{passed} of {count(len(result.checks), 'check')} passed"
            self._checks(f"{section.title}: {tally}", result.checks)
            # An analysis that builds on another inherits its guesses.
            guesses = [f"Guessed: {each}" for each in section.guesses if each not in guessed]
            guessed.update(section.guesses)
            claim = f"{section.title}: {CLAIMS[result.claim].lower()}"
            self._bullets(claim, [*section.assumptions, *guesses])
        self._bullets("About the data", [*report.notes[len(source) :], *self._left_out])

    def _trust(self, report: Report) -> None:
        """The doubts that matter most, and the assumption on which each analysis rests."""
        doubts = [check for check in worst_first(report.checks) if check.verdict != "pass"]
        tally = f"{len(report.checks) - len(doubts)} of {count(len(report.checks), 'check')} passed"
        shown = doubts[:_MOST_CHECKS_IN_THE_STORY]
        more = [["", f"{len(doubts) - len(shown)} more", "See the appendix."]] * (shown != doubts)
        more += [
            ["Assumed", each.title, each.assumptions[0]]
            for each in report.shown
            if each.assumptions
        ][: max(_MOST_CHECKS_IN_THE_STORY - len(shown), 1)]
        self._checks(f"{VERDICTS[report.verdict]}: {tally}", shown, more)

    def _block(self, section: Section | None, block: Chart | Table, title: str) -> None:
        size, body = self.layouts.size, self.layouts.body
        caption, terms, subtitle = block.caption, [], block.title
        if section and section.scope and title.startswith(section.scope):
            title = title.removeprefix(section.scope)
            subtitle += f". {section.scope.rstrip(': ')}"
        if isinstance(block, Table):
            if len(block.frame) > block.most_printed:
                caption += f" The first {block.most_printed} of {len(block.frame):,} rows."
                caption += " The workbook has the rest."
            terms = [f"{term}: {text}" for term, text in block.terms.items() if term in block.frame]
        if section and section.result.claim == "descriptive":
            caption += f" {CLAIMS['descriptive']}."
        caption = unbroken(caption.strip())
        above = 1.6 * LINE_HEIGHT * size * (title != block.title)
        below = text_height(caption, _CAPTION_SIZE * size, body.width) if caption else 0
        box = body.inset(top=above, bottom=below + size / 2)
        parts = (
            drawings(block, box, size)
            if isinstance(block, Chart)
            else table_parts(_cells(block), box, size)
        )
        if not parts:
            self._left_out.append(f"The chart “{block.title}” is only in the HTML report.")
        notes = "\n".join([section.result.summary, *terms] if section else terms)
        for draw, heading in zip(parts, _numbered(_as_title(title), len(parts)), strict=True):
            slide = self.layouts.content(heading, notes)
            if above:
                slide.text(body._replace(height=above), subtitle, size=1.15 * size, colour=QUIET)
            draw(slide, box)
            if caption:
                foot = body.inset(top=body.height - below)
                slide.text(foot, caption, size=_CAPTION_SIZE * size, colour=QUIET, anchor="bottom")

    def _checks(self, title: str, checks: Iterable[Check], more: Sequence[list[str]] = ()) -> None:
        ordered = worst_first(checks)
        rows = [
            [c.verdict.capitalize(), c.name, f"{c.seen} {c.next_step}".strip()] for c in ordered
        ]
        fills = {(row, 0): _VERDICT_FILLS[check.verdict] for row, check in enumerate(ordered, 1)}
        self._text_table(title, ["Verdict", "About", "What to know"], [*rows, *more], fills)

    def _text_table(
        self,
        title: str,
        header: list[str],
        rows: list[list[str]],
        fills: Mapping[tuple[int, int], str],
    ) -> None:
        prose = [list(map(_kept_whole, row)) for row in rows]
        cells = Cells([header, *prose], [PP_ALIGN.LEFT] * len(header), fills)
        parts = table_parts(cells, self.layouts.body, self.layouts.size) if rows else []
        for draw, heading in zip(parts, _numbered(title, len(parts)), strict=True):
            draw(self.layouts.content(heading), self.layouts.body)

    def _bullets(self, title: str, items: Sequence[str]) -> None:
        body = self.layouts.body.inset(left=3 * self.layouts.size, bottom=self.layouts.size)

        def cut(size: float) -> list[list[int]]:
            heights = [text_height(item, size, body.width) + 0.7 * size for item in items]
            return evenly_cut(heights, body.height) if items else []

        size = min((self.layouts.size * s for s in _BULLET_SIZES), key=lambda size: len(cut(size)))
        parts = cut(size)
        for places, heading in zip(parts, _numbered(title, len(parts)), strict=True):
            self.layouts.bullets(heading, [_kept_whole(items[place]) for place in places], size)


def _by_subject(findings: Sequence[tuple[str, str]]) -> list[list[str]]:
    """A subject stands only beside its first finding."""
    rows = pairwise([("", ""), *findings])
    return [[subject * (subject != above), finding] for (above, _), (subject, finding) in rows]


def _cells(table: Table) -> Cells:
    """A column of intervals is aligned as the numbers beside it are."""
    header, rows = list(map(str, table.frame.columns)), table.cells(table.most_printed)
    alignments = [
        PP_ALIGN.RIGHT if at and all(_FIGURE.match(row[at]) for row in rows) else PP_ALIGN.LEFT
        for at in range(len(header))
    ]
    return Cells([header, *rows], alignments, bold={row + 1 for row in table.subtotal_rows})


def _as_title(sentence: str) -> str:
    """A plain word, such as a column called sales, gets a capital. `tv_spend` or eBay does not."""
    return re.sub("^[a-z]+(?= )", lambda word: word[0].capitalize(), sentence.removesuffix("."))


def _kept_whole(text: str) -> str:
    """A slide's line would also end within a date."""
    return re.sub(r"(?<=\d)-(?=\d\d)", "-\u2060", unbroken(text))


def _numbered(title: str, parts: int) -> list[str]:
    return [_kept_whole(title) + f" ({part + 1} of {parts})" * (parts > 1) for part in range(parts)]
