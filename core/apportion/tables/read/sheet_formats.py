"""The currencies that an xlsx file shows through its cells' number formats."""

import re
import zipfile
from collections import Counter, defaultdict
from typing import BinaryIO
from xml.etree import ElementTree

from apportion.tables.kinds.vocabulary import CURRENCY
from apportion.tables.read.sheet_xml import column_number, sheet_path

_STYLES = "xl/styles.xml"
_HEAD_BYTES = 1 << 18  # Some thousands of cells, which show each column's usual format.
_NUMBER_CELL = re.compile(rb'<c r="([A-Z]{1,3})\d+"(?: s="(\d+)")?(?: t="n")?>')


def currencies_shown(file: BinaryIO, sheet: str) -> dict[int, str]:
    """By column, from 0, the currency in the format that most of its numbers have."""
    with zipfile.ZipFile(file) as archive:
        if _STYLES not in archive.namelist() or not (path := sheet_path(archive, sheet)):
            return {}
        styles = ElementTree.fromstring(archive.read(_STYLES))
        with archive.open(path) as xml:
            cells = _NUMBER_CELL.findall(xml.read(_HEAD_BYTES))
    codes = {
        form.get("numFmtId"): _currency_in(form.get("formatCode", ""))
        for form in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    by_style = dict(
        enumerate(codes.get(s.get("numFmtId"), "") for s in styles.iterfind("{*}cellXfs/{*}xf"))
    )
    seen: dict[int, Counter[str]] = defaultdict(Counter)
    for letters, style in cells:
        seen[column_number(letters) - 1][by_style.get(int(style or 0), "")] += 1
    return {column: usual for column, uses in seen.items() if (usual := uses.most_common(1)[0][0])}


def _currency_in(code: str) -> str:
    """[$€-407] names a currency, and [$-409] only a language."""
    shown = re.sub(r'\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|["\\]', r"\1", code)
    found = re.search(CURRENCY, shown)
    return found[0] if found else ""
