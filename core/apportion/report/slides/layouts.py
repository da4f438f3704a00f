"""Slides on a template's layouts, which are chosen by their placeholders and not by their names."""

import copy
from collections.abc import Sequence
from typing import Any

from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.util import Pt

from apportion.report.slides.canvas import INK, Box, Canvas, printable, text_height, write

_TITLES = {PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE}
_BODIES = {PP_PLACEHOLDER.OBJECT, PP_PLACEHOLDER.BODY, PP_PLACEHOLDER.SUBTITLE}
_FOOTERS = {PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.SLIDE_NUMBER}
_USUAL_SLIDE = 720, 540  # In points. Text is sized for it, and scaled to a template's slides.
_TEXT, _TITLE, _COVER_TITLE = 13, 24, 40
_BOLD = 1.08  # How much wider a title's letters are taken to be.


class Layouts:
    def __init__(self, deck: Any) -> None:
        self._deck = deck
        self._page = Box(0, 0, deck.slide_width.pt, deck.slide_height.pt)
        self._scale = min(self._page.width / _USUAL_SLIDE[0], self._page.height / _USUAL_SLIDE[1])
        self.size = _TEXT * self._scale
        every = [layout for master in deck.slide_masters for layout in master.slide_layouts]
        self._content = max(every, key=self._fitness)
        covers = (
            layout
            for layout in every
            if layout.element.get("type") == "title"
            or _placeholders(layout, {PP_PLACEHOLDER.CENTER_TITLE, PP_PLACEHOLDER.SUBTITLE})
        )
        self._cover = next(covers, self._content)
        self.body = self._body_of(self._content)

    def cover(self, title: str, subtitle: str) -> None:
        slide = self._deck.slides.add_slide(self._cover)
        heading = self._title(slide, title, _COVER_TITLE)
        box = self._body_of(self._cover)
        if places := _placeholders(slide, _BODIES):
            self._fit(places[0], subtitle, 1.5 * _TEXT)
        else:
            below = box._replace(top=heading.top + heading.height + self.size, height=4 * self.size)
            Canvas(slide.shapes, 1.5 * self.size).text(below, subtitle)
        _remove_empty(slide)

    def content(self, title: str, notes: str = "") -> Canvas:
        """A slide with a title, on which `body` is free."""
        slide = self._start(title, notes)
        _remove_empty(slide)
        return Canvas(slide.shapes, self.size)

    def bullets(self, title: str, items: Sequence[str], size: float) -> None:
        slide = self._start(title, "")
        fitting = [shape for shape in _placeholders(slide, _BODIES) if _box(shape) == self.body]
        frame = (fitting[0] if fitting else slide.shapes.add_textbox(*self.body.lengths)).text_frame
        frame.word_wrap = True
        for place, item in enumerate(items):
            paragraph = frame.add_paragraph() if place else frame.paragraphs[0]
            paragraph.space_before, paragraph.space_after = Pt(0.7 * size), Pt(0)
            paragraph.line_spacing = 1.0
            write(paragraph, item, size)
        _remove_empty(slide)

    def _start(self, title: str, notes: str) -> Any:
        slide = self._deck.slides.add_slide(self._content)
        for shape in _placeholders(slide, _TITLES):
            if _box(shape) != (top := self._title_of(self._content)):
                shape.left, shape.top, shape.width, shape.height = top.lengths
        self._title(slide, title, _TITLE)
        for footer in _placeholders(
            self._content, {PP_PLACEHOLDER.SLIDE_NUMBER, PP_PLACEHOLDER.FOOTER}
        ):
            own = copy.deepcopy(footer.element)
            own.xpath(".//p:cNvPr")[0].set("id", str(slide.shapes._next_shape_id))
            slide.shapes._spTree.insert_element_before(own, "p:extLst")
        if notes:
            slide.notes_slide.notes_text_frame.text = printable(notes)
        return slide

    def _title(self, slide: Any, text: str, largest: float) -> Box:
        if found := _placeholders(slide, _TITLES):
            self._fit(found[0], text, largest)
            return _box(found[0])
        box = self._title_of(slide.slide_layout)
        size = _fitting_size(text, box, largest * self._scale)
        Canvas(slide.shapes, size).text(box, text, colour=INK, anchor="middle", bold=True)
        return box

    def _fit(self, shape: Any, text: str, largest: float) -> None:
        """The template's font and colour, at a size at which the text fits."""
        size = _fitting_size(text, _box(shape).inset(7, 3, 7, 3), largest * self._scale)
        write(shape.text_frame.paragraphs[0], text, size)

    def _fitness(self, layout: Any) -> tuple[bool, bool, float, bool, float]:
        """Best is a title above one large placeholder that is clear of the template's art."""
        body = self._body_of(layout)
        is_upright = not layout.element.xpath(".//p:ph[@orient='vert']")
        is_headed = self._title_of(layout) in map(
            _box, _placeholders(layout, {PP_PLACEHOLDER.TITLE})
        )
        art = (
            s
            for s in (*layout.shapes, *layout.slide_master.shapes)
            if not s.is_placeholder and s.width
        )
        # What lies behind the whole body is its background.
        covered = sum(share for s in art if (share := _share_covered(body, _box(s))) < 0.95)
        is_marked = body in map(_box, _placeholders(layout, _BODIES))
        crowd = len(layout.placeholders) - len(_placeholders(layout, _FOOTERS))
        room = body.width * body.height / max(crowd, 1)
        has_title = is_upright and bool(_placeholders(layout, _TITLES))
        return has_title, is_headed, -round(covered, 1), is_marked, room

    def _title_of(self, layout: Any) -> Box:
        """At the top: the layout's place for it, or else the master's."""
        _, _, width, height = self._page
        places = (
            _box(s) for each in (layout, layout.slide_master) for s in _placeholders(each, _TITLES)
        )
        plain = Box(0.05 * width, 0.04 * height, 0.9 * width, 0.13 * height)
        return next((box for box in places if box.top + box.height < 0.4 * height), plain)

    def _body_of(self, layout: Any) -> Box:
        _, _, width, height = self._page
        title = self._title_of(layout)
        for holder in (layout, layout.slide_master):
            for box in map(_box, _placeholders(holder, _BODIES)):
                is_large = box.width > 0.6 * width and box.height > 0.5 * height
                if is_large and _share_covered(title, box) < 0.1:
                    return box
        top, margin = title.top + title.height + self.size / 2, min(title.left, 0.1 * width)
        footers = [box.top for box in map(_box, _placeholders(layout, _FOOTERS))]
        bottom = min([0.92 * height, *(at for at in footers if at > 0.75 * height)])
        return Box(margin, top, width - 2 * margin, bottom - top)


def _share_covered(box: Box, by: Box) -> float:
    width = min(box.left + box.width, by.left + by.width) - max(box.left, by.left)
    height = min(box.top + box.height, by.top + by.height) - max(box.top, by.top)
    return max(width, 0) * max(height, 0) / (box.width * box.height or 1)


def _placeholders(holder: Any, kinds: set[PP_PLACEHOLDER]) -> list[Any]:
    """Those that have a place, of their own or from the master."""
    return [s for s in holder.placeholders if s.placeholder_format.type in kinds and s.width]


def _box(shape: Any) -> Box:
    return Box(*(length / Pt(1) for length in (shape.left, shape.top, shape.width, shape.height)))


def _fitting_size(text: str, box: Box, largest: float) -> float:
    sizes = [round(largest * 0.93**step) for step in range(11)]
    fits = (size for size in sizes if text_height(text, size, box.width / _BOLD) <= box.height)
    return next(fits, sizes[-1])


def _remove_empty(slide: Any) -> None:
    """They would show "Click to add text" behind the charts."""
    for shape in list(slide.placeholders):
        if not (shape.has_text_frame and shape.text_frame.text):
            shape.element.getparent().remove(shape.element)
