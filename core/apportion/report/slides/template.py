"""The presentation that a deck starts from: the user's template, or a plain one of our own."""

import io
import re
import zipfile
import zlib
from typing import Any

from pptx import Presentation
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.text import MSO_ANCHOR
from pptx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Inches

from apportion.charts import style
from apportion.errors import InputError
from apportion.report.slides.canvas import Box
from apportion.tables import limits

MOST_TEMPLATE_BYTES = 200_000_000  # Unpacked. A template full of photographs has a quarter of it.
_CONTENT_TYPES = "[Content_Types].xml"
_WIDE = Inches(40 / 3)
_TITLE, _BODY = Box(40, 22, 880, 68), Box(40, 94, 880, 410)
_COVER = Box(70, 150, 820, 130), Box(70, 290, 820, 90)
_ON_THE_COVER = (
    f'<a:lvl1pPr {nsdecls("a")} marL="0" indent="0" algn="l"><a:buNone/>'
    '<a:defRPr><a:solidFill><a:schemeClr val="bg1"/></a:solidFill></a:defRPr></a:lvl1pPr>'
)
_THEME = {"dk1": "#1b2733", "dk2": "#0b3a5c"} | {
    f"accent{n}": colour for n, colour in enumerate(style.PALETTE[:6], 1)
}


def open_template(content: bytes) -> Any:
    """A .pptx or .potx file with its masters, layouts and theme, and without its slides."""
    try:
        deck = Presentation(_as_presentation(content))
        if not any(master.slide_layouts for master in deck.slide_masters):
            raise InputError("The template has no slide layouts.")
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, LookupError, ValueError, SyntaxError) as error:
        raise InputError(
            "The template is not a PowerPoint file that can be opened. "
            "Save it again, without a password or macros, as .pptx or .potx."
        ) from error
    # Sections and custom shows list slides, and PowerPoint takes a stale list for damage.
    lists = "p:custShowLst | p:extLst/p:ext[*[local-name()='sectionLst']] | p:sldIdLst/p:sldId"
    for stale in deck.element.xpath(lists):
        stale.getparent().remove(stale)
    _forget_slides(deck)
    return deck


def _forget_slides(deck: Any) -> None:
    """A file's properties also keep their titles, their author, and a picture of the first."""
    kinds = "/slide", "/thumbnail", "/core-properties", "/extended-properties"
    for links in (deck.part.rels, deck.part.package._rels):
        for key in [key for key, link in links.items() if link.reltype.endswith(kinds)]:
            links.pop(key)


def _as_presentation(content: bytes) -> io.BytesIO:
    """A .potx differs from a .pptx in one declared type, for which python-pptx refuses it."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as given, zipfile.ZipFile(file, "w") as copy:
        limits.check_archive(given, MOST_TEMPLATE_BYTES)
        for name in given.namelist():
            part = given.read(name)
            if name == _CONTENT_TYPES:
                part = part.replace(
                    CONTENT_TYPE.PML_TEMPLATE_MAIN.encode(),
                    CONTENT_TYPE.PML_PRESENTATION_MAIN.encode(),
                )
            copy.writestr(name, part)
    return file


def plain_template() -> Any:
    """python-pptx's own, made 16:9, with our colours and titles that hold a sentence."""
    deck: Any = Presentation()
    master, (cover, _, *others) = deck.slide_master, deck.slide_layouts
    for layout in others:
        deck.slide_layouts.remove(layout)
    _forget_slides(deck)
    deck.slide_width = _WIDE
    deck.element.sldSz.attrib.pop("type")
    footers = Box(40, 510, 200, 20), Box(280, 510, 400, 20), Box(820, 510, 100, 20)
    for shape, box in (
        *zip(master.placeholders, (_TITLE, _BODY, *footers), strict=True),
        *zip(cover.placeholders, _COVER, strict=False),
    ):
        shape.left, shape.top, shape.width, shape.height = box.lengths
        shape.text_frame.margin_left = shape.text_frame.margin_right = 0
    master.element.xpath(".//p:titleStyle/a:lvl1pPr")[0].set("algn", "l")
    title = master.element.xpath(".//p:titleStyle//a:defRPr")[0]
    title.attrib.update({"sz": "2400", "b": "1"})
    title.xpath(".//a:schemeClr")[0].set("val", "tx2")
    cover.background.fill.solid()
    cover.background.fill.fore_color.theme_color = MSO_THEME_COLOR.TEXT_2
    for shape in list(cover.placeholders)[:2]:
        shape.element.xpath(".//a:lstStyle")[0][:] = [parse_xml(_ON_THE_COVER)]
    cover.placeholders[0].text_frame.vertical_anchor = MSO_ANCHOR.BOTTOM
    theme = master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    xml = theme.blob.decode().replace('<a:latin typeface="Calibri"', '<a:latin typeface="Arial"')
    for name, colour in _THEME.items():
        own = f'<a:{name}><a:srgbClr val="{colour[1:]}"/></a:{name}>'
        xml = re.sub(f"<a:{name}>.*?</a:{name}>", own, xml, flags=re.DOTALL)
    theme._blob = xml.encode()
    return deck
