"""Numbers as people write them: 1,200.50  1.200,50 €  (12)  7%.

A column holds few shapes, such as "9.999,99 €". Each shape is parsed once, and the digits of all
the cells are then converted in bulk.
"""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apportion.errors import InputError
from apportion.tables.columns import INVISIBLE, quoted
from apportion.tables.kinds.vocabulary import CURRENCY
from apportion.tables.options import DecimalMark
from apportion.tables.read.cells import GAPS, Cells, cell_bytes, empty, sample, to_array

_SHORTENED = {"k": 1e3, "m": 1e6, "b": 1e9}
MARKS: dict[DecimalMark, str] = {"point": ".", "comma": ","}
EXACT_IN_A_FLOAT = 2**53
_NINES = bytes.maketrans(b"012345678", b"999999999")
_UNIT = f"%|{CURRENCY}"
_WRITTEN = re.compile(
    rf"(?P<before>[-+( ]*)(?P<lead>{_UNIT})?(?P<inner>[-+( ]*)"
    r"(?P<digits>[.,]?9(?:[9.,' ]*9)?\.?)(?P<power>[eE][-+]?9+)?"
    rf"(?P<outer>[-) ]*)(?P<trail>{_UNIT})?(?P<after>[-) ]*)"
)
_DIGITS = {
    mark: re.compile(rf"(?:9*|9{{1,3}}([{group}' ])(?:999\1)*999|99?(?:,99)+,999)(?:\{sign}9*)?")
    for (mark, sign), group in zip(MARKS.items(), ",.", strict=True)
}
_GA_CLIENT = r"^\d{1,10}\.1\d{9}$"


class Shape(NamedTuple):
    marks: frozenset[DecimalMark]
    """The decimal marks under which it is a number."""
    sign: int = 1
    """0 where it has no digits: a gap or, with a currency, zero."""
    unit: str = ""
    power: bool = False


_GAP = Shape(frozenset(MARKS), sign=0)


@lru_cache(maxsize=10_000)
def _shape(text: str) -> Shape | None:
    if text.casefold().replace("/9!", "/0!") in GAPS:
        return _GAP
    written = text
    text = text.translate(str.maketrans("−–’\u00a0\u202f\u2009￥＄％", "--'   ¥$%", INVISIBLE))
    if dashed := re.fullmatch(rf"({_UNIT}) *-+|-+ *({_UNIT})", text):
        # "$ -" is how a spreadsheet's accounting format writes zero.
        is_zero = "--" not in text and "%" not in text
        return _GAP._replace(unit=dashed[1] or dashed[2]) if is_zero else _GAP
    found = _WRITTEN.fullmatch(text) if len(text) < 400 else None
    if not found or (found["lead"] and found["trail"]):
        return None
    signs = "".join(found.group("before", "inner", "outer", "after")).replace(" ", "")
    marks = frozenset(mark for mark, form in _DIGITS.items() if form.fullmatch(found["digits"]))
    unit, power = found["lead"] or found["trail"] or "", bool(found["power"])
    if not marks or signs not in ("", "+", "-", "()"):
        return None
    if power and not re.fullmatch(r"[-+−]?9*[.,]?9*[eE][-+−]?9+", written):
        return None
    return Shape(marks, -1 if signs in ("-", "()") else 1, unit, power)


def shape_of(text: str) -> Shape | None:
    """How one value is written, or None where it is neither a number nor a gap."""
    return _shape(re.sub(r"[0-9]", "9", unicodedata.normalize("NFKC", text[:400])))


@dataclass(frozen=True, eq=False)
class WrittenNumbers:
    """A column whose cells are all numbers or gaps."""

    cells: Cells
    texts: list[str]
    shapes: list[Shape]
    places: np.ndarray
    marks: frozenset[DecimalMark]

    @property
    def unit(self) -> str:
        return max(shape.unit for shape in self.shapes)

    @property
    def gaps(self) -> list[str]:
        return sorted(
            t.replace("9", "0") for t, s in zip(self.texts, self.shapes, strict=True) if s is _GAP
        )

    @property
    def zeros(self) -> list[int]:
        """The places of the shapes that are a currency and a dash."""
        return [place for place, shape in enumerate(self.shapes) if shape.unit and not shape.sign]

    @property
    def is_marked(self) -> bool:
        """Whether the choice of a decimal mark makes any difference."""
        return any(re.search("9[.,]|[.,]9", text) for text in self.texts)

    def values(self, mark: DecimalMark) -> np.ndarray:
        kept = b"0123456789" + MARKS[mark].encode()
        lengths = np.array([*(sum(map(t.encode().count, kept[9:])) for t in self.texts), 0])
        signs = np.array([*(shape.sign for shape in self.shapes), 0], float)
        dropped, point = bytes(set(range(256)) - set(kept)), bytes.maketrans(b",", b".")
        values, start = empty(len(self.cells), float), 0
        for chunk in self.cells.chunks:
            rows = slice(start, start := start + len(chunk))
            places, ends = self.places[rows].astype(np.intp), np.zeros(len(chunk) + 1, np.int32)
            np.cumsum(lengths.take(places), out=ends[1:])
            sign = signs.take(places)
            digits = _text(ends, cell_bytes(chunk)[1].translate(point, dropped), sign != 0)
            np.multiply(digits.cast(pa.float64()).to_numpy(False), sign, out=values[rows])
        if self.zeros:
            values[np.isin(self.places, self.zeros)] = 0
        if with_power := [place for place, shape in enumerate(self.shapes) if shape.power]:
            powers = np.isin(self.places, with_power)
            written = pc.replace_substring(self.cells.filter(powers), ",", ".")
            values[powers] = pc.replace_substring(written, "−", "-").cast(pa.float64()).to_numpy()
        return values / 100 if self.unit == "%" else values


def written_numbers(cells: Cells) -> WrittenNumbers | None:
    """The column's shapes, if they make one column of numbers."""
    if len(cells) > 200 and any(shape_of(text) is None for text in sample(cells, 20).to_pylist()):
        return None
    texts, places = _shapes_of(cells)
    shapes = []
    for text in texts:
        if (shape := _shape(text)) is None:
            wide = re.search("[０-９．，]", text)
            return written_numbers(pc.utf8_normalize(cells, "NFKC")) if wide else None
        shapes.append(shape)
    marks = frozenset(MARKS).intersection(*(shape.marks for shape in shapes))
    units = {shape.unit for shape in shapes if shape is not _GAP}
    if not marks or not units or len(units - {""}) > 1:
        return None
    bare = [place for place, shape in enumerate(shapes) if shape is not _GAP and not shape.unit]
    if "%" in units and any_match(cells.filter(np.isin(places, bare)), "[1-9]"):
        return None
    if len(marks) > 1:  # No thousands start with a zero.
        shown = {m for m, sign in MARKS.items() if any_match(cells, rf"^\D*0\{sign}\d")}
        marks = frozenset(shown) or marks
    return WrittenNumbers(cells, texts, shapes, places, marks)


def read_number(text: str) -> float:
    """One typed number, read as a file's cell is. Where both marks fit, the point is decimal."""
    if written := written_numbers(pa.chunked_array([[text.strip()]], pa.string())):
        value = written.values("point" if "point" in written.marks else "comma")[0]
        if np.isfinite(value):
            return float(value)
    raise InputError(f"{quoted([text])} is not a number.")


def read_lone_number(text: str) -> float:
    """As `read_number`, where no other number can show the decimal mark.

    45.000 and 1.500 are refused: people type those zeros for thousands, and seldom for decimals.
    An amount may be shortened as the pages shorten it: 45k, £6.45M or 1.2bn.
    """
    if short := re.fullmatch(r"(?i)(.*\d)\s?(k|mn?|bn?)(\s*[^\w%]*)", text.strip()):
        with suppress(InputError):  # The whole entry is refused below.
            digits = read_number(short[1] + short[3])
            return float(f"{digits * _SHORTENED[short[2][0].lower()]:.15g}")
    value = read_number(text)
    if re.fullmatch(r"[^\d.,%]*[1-9]\d{0,2}\.\d\d0[^\d%]*", text):
        raise InputError(
            f"{quoted([text])} could mean {value:g} or {1000 * value:.0f}. Type one of those."
        )
    return value


def plain_numbers(cells: Cells) -> np.ndarray | None:
    """The fast way through a column that a program wrote, unless points may mark thousands."""
    head = sample(cells, 200)
    for kind in (pa.int64(), pa.float64()):
        try:
            head.cast(kind)
            values = to_array(cells, kind)
        except pa.ArrowInvalid:
            continue
        if kind == pa.int64():
            return values
        decimals = any_match(head, r"\.(\d\d?|\d{4,})$|^-?(0|\d{4,})\.")
        return (
            values
            if decimals and np.isfinite(values).sum() + cells.null_count == len(cells)
            else None
        )
    return None


def are_identifiers(cells: Cells, values: np.ndarray) -> bool:
    """Whether these numbers would lose a leading zero or a last digit."""
    head = sample(cells, 200)
    if any_match(head, "[.,]"):
        clients = pc.all(pc.match_substring_regex(head, _GA_CLIENT)).as_py()
        return bool(clients and pc.max(pc.binary_length(head)).as_py() > 17)
    if has_leading_zeros(cells):
        return True
    too_long = values.dtype.kind == "f" and np.nanmax(np.abs(values)) >= EXACT_IN_A_FLOAT
    return bool(too_long and not any_match(cells, r"\d[.,eE]"))


def has_leading_zeros(cells: Cells) -> bool:
    for chunk in cells.chunks:
        starts, data = cell_bytes(chunk)
        if not data:
            continue
        firsts = np.frombuffer(data, np.uint8).take(starts[:-1], mode="clip")
        zeros = np.flatnonzero(firsts == ord("0"))
        padded = zeros[starts[zeros + 1] - starts[zeros] > 1]
        if len(padded) and pc.match_substring_regex(chunk.take(padded), r"^0[\dxX]").true_count:
            return True
    return False


def points_may_group(cells: Cells) -> bool:
    """Whether values such as 12.500 stand beside ones such as 980, as no rounding writes them."""
    pointed = pc.sum(pc.match_substring(cells, ".")).as_py()
    return any_match(cells, r"^\D*[1-9]\d*\D*$") and (pointed >= 30 or any_match(cells, r"\.\d\d0"))


def any_match(cells: Cells, pattern: str) -> bool:
    return any(pc.match_substring_regex(chunk, pattern).true_count for chunk in cells.chunks)


def _shapes_of(cells: Cells) -> tuple[list[str], np.ndarray]:
    """The distinct shapes, and each cell's place among them: -1 where it is empty."""
    known: dict[str, int] = {}
    places, start = empty(len(cells), np.int32), 0
    for chunk in cells.chunks:
        starts, data = cell_bytes(chunk)
        found = _text(starts, data.translate(_NINES), np.diff(starts) > 0).dictionary_encode()
        own = [known.setdefault(text, len(known)) for text in found.dictionary.to_pylist()]
        indices = found.indices.fill_null(-1).to_numpy()
        places[start : (start := start + len(chunk))] = np.take([*own, -1], indices)
    return list(known), places


def _text(starts: np.ndarray, data: bytes, filled: np.ndarray) -> Any:
    valid = pa.py_buffer(np.packbits(filled, bitorder="little"))
    return pa.StringArray.from_buffers(len(filled), pa.py_buffer(starts), pa.py_buffer(data), valid)
