"""What goes on which slide: a short story first, and all the details in an appendix."""

import io
import re
from collections.abc import Iterable, Sequence

from pptx.enum.text import PP_ALIGN

from apportion.report.blocks import Chart, Section, Table
from apportion.report.overview import VERDICTS, Report
from apportion.report.slides.canvas import LINE_HEIGHT, QUIET, printable, text_height
from apportion.report.slides.figures import drawings
from apportion.report.slides.layouts import Layouts
from apportion.report.slides.tables import Cells, evenly_cut, table_parts
from apportion.report.slides.template import open_template, plain_template
from apportion.results import CLAIMS, Check, Verdict
from apportion.wording import count

_VERDICT_FILLS: dict[Verdict, str] = {"fail": "#fbdfd9", "review": "#fdf0d5", "pass": "#e0f3ea"}
_MOST_CHECKS_IN_THE_STORY = 5
_BULLET_SIZES = (1.7, 1.5, 1.35, 1.2, 1.05)  # As multiples of a chart's text.
_CAPTION_SIZE = 0.9


def slide_deck(report: Report, template: bytes | None = None) -> bytes:
    """The report as a .pptx file. `template` is the content of a .pptx or .potx file."""
    presentation = plain_template() if template is None else open_template(template)
    deck = _Deck(Layouts(presentation))
    deck.layouts.cover(report.title, report.imprint)
    deck.story(report)
    deck.appendix(report)
    about = presentation.core_properties
    about.title, about.author = printable(report.title)[:255], "Apportion"
    about.last_modified_by = about.comments = ""
    presentation.save(file := io.BytesIO())
    return file.getvalue()


def leading_blocks(section: Section) -> list[Chart | Table]:
    """Where none is marked, the first chart shows the section's answer."""
    if marked := [block for block in section.blocks if block.leads]:
        return marked
    return sorted(section.blocks, key=lambda block: isinstance(block, Table))[:1]


def first_sentence(text: str) -> str:
    return re.split(r"(?<=[^\s.]{2}\.) (?![a-z(])", text)[0]


class _Deck:
    def __init__(self, layouts: Layouts) -> None:
        self.layouts = layouts
        self._left_out: list[str] = []

    def story(self, report: Report) -> None:
        told = [
            (section, block, block.finding or first_sentence(section.result.summary))
            for section in report.shown
            for block in leading_blocks(section)
        ]
        findings = list(dict.fromkeys(_as_title(finding) for _, _, finding in told))
        findings += report.findings[1:] if len(findings) == 1 else []
        verdict = f"{VERDICTS[report.verdict]}. {first_sentence(report.trust)}"
        self._bullets("In short", [*(f"{_as_title(each)}." for each in findings), verdict])
        for section, block, finding in told:
            self._block(section, block, finding)
        self._trust(report)

    def appendix(self, report: Report) -> None:
        self.layouts.cover("Appendix", "; ".join(section.title for section in report.shown))
        if compared := report.side_by_side():
            self._block(None, compared, compared.finding or compared.title)
        for section in report.shown:
            result, leading = section.result, leading_blocks(section)
            said = [result.summary, *section.findings, f"{CLAIMS[result.claim]}."]
            self._bullets(section.title, said)
            for block in (each for each in section.blocks if each not in leading):
                self._block(section, block, block.finding or block.title)
            passed = sum(check.verdict == "pass" for check in result.checks)
            tally = f"{passed} of {count(len(result.checks), 'check')} passed"
            self._checks(f"{section.title}: {tally}", result.checks, advice=True)
            guesses = (f"Guessed: {guess.sentence}" for guess in result.guesses)
            self._bullets(f"{section.title}: what is assumed", [*section.assumptions, *guesses])
        self._bullets("About the data", [*report.notes, *self._left_out])

    def _trust(self, report: Report) -> None:
        doubts = [check for check in _worst_first(report.checks) if check.verdict != "pass"]
        title, shown = VERDICTS[report.verdict], doubts[:_MOST_CHECKS_IN_THE_STORY]
        if not doubts:
            claims = (
                f"{each.title}: {CLAIMS[each.result.claim].lower()}." for each in report.shown
            )
            assumed = (each.assumptions[0] for each in report.shown if each.assumptions)
            lines = [*claims, *(f"No check can test this assumption: {each}" for each in assumed)]
            self._bullets(f"{title}: all {count(len(report.checks), 'check')} passed", lines)
            return
        title += f": {len(doubts)} of {count(len(report.checks), 'check')} did not pass"
        title += f". These {len(shown)} come first" * (len(shown) < len(doubts))
        self._checks(title, shown, advice=False)

    def _block(self, section: Section | None, block: Chart | Table, title: str) -> None:
        size, body = self.layouts.size, self.layouts.body
        caption, terms = block.caption, []
        if isinstance(block, Table):
            if len(block.frame) > block.most_printed:
                caption += f" The first {block.most_printed} of {len(block.frame):,} rows."
                caption += " The workbook has the rest."
            terms = [f"{term}: {text}" for term, text in block.terms.items() if term in block.frame]
        if section and section.result.claim == "descriptive":
            caption += f" {CLAIMS['descriptive']}."
        caption = caption.strip()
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
                slide.text(body._replace(height=above), block.title, size=1.15 * size, colour=QUIET)
            draw(slide, box)
            if caption:
                foot = body.inset(top=body.height - below)
                slide.text(foot, caption, size=_CAPTION_SIZE * size, colour=QUIET, anchor="bottom")

    def _checks(self, title: str, checks: Iterable[Check], *, advice: bool) -> None:
        ordered = _worst_first(checks)
        rows = [
            [c.verdict.capitalize(), c.name, f"{c.seen} {c.next_step * advice}".strip()]
            for c in ordered
        ]
        fills = {(row, 0): _VERDICT_FILLS[check.verdict] for row, check in enumerate(ordered, 1)}
        cells = Cells([["Verdict", "Check", "What was seen"], *rows], [PP_ALIGN.LEFT] * 3, fills)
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
            self.layouts.bullets(heading, [items[place] for place in places], size)


def _cells(table: Table) -> Cells:
    numeric = {*table.numeric_formats(), *table.formats}
    alignments = [PP_ALIGN.RIGHT if name in numeric else PP_ALIGN.LEFT for name in table.frame]
    return Cells(
        [list(map(str, table.frame.columns)), *table.cells(table.most_printed)], alignments
    )


def _worst_first(checks: Iterable[Check]) -> list[Check]:
    return sorted(checks, key=lambda check: list(_VERDICT_FILLS).index(check.verdict))


def _as_title(sentence: str) -> str:
    return (
        sentence[:1].upper() + sentence[1:]
        if sentence.split(" ")[0].isalpha() and sentence.split(" ")[0].islower()
        else sentence
    ).removesuffix(".")


def _numbered(title: str, parts: int) -> list[str]:
    return [title + f" ({part + 1} of {parts})" * (parts > 1) for part in range(parts)]
