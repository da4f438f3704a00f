"""Columns of words: yes or no, and names that are typed in more than one way."""

import re
import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from apportion.tables.columns import quoted
from apportion.tables.kinds.identifiers import names_identifiers, names_labels
from apportion.tables.read.cells import GAPS, Cells, distinct, sample, unique
from apportion.wording import listing

_PAIRS = "yes/no true/false y/n t/f 1/0 oui/non ja/nein wahr/falsch vrai/faux sí/no si/no"
YES_NO = {word: not no for pair in _PAIRS.split() for no, word in enumerate(pair.split("/"))}


def yes_or_no(cells: Cells) -> "pd.Series[bool] | None":
    if not all(_is_answer(text) for text in sample(cells, 20).to_pylist()):
        return None
    texts, places = distinct(cells)
    words = [text.casefold() for text in texts[:200].to_pylist()]
    if len(texts) > 200 or not all(map(_is_answer, words)):
        return None
    given = set(words) - GAPS
    # "F" alone, or "N" beside "T", is more likely a code than an answer.
    if not (given & {"yes", "no", "true", "false"} or _has_pair(given)):
        return None
    answers = pd.Series(pd.array([*map(YES_NO.get, words), None], "boolean")[places])
    return answers if answers.hasnans else answers.astype(bool)


def _is_answer(text: str) -> bool:
    return text.casefold() in YES_NO or text.casefold() in GAPS


def _has_pair(words: set[str]) -> bool:
    return any(words == set(pair.split("/")) for pair in _PAIRS.split())


def holds_names(column: str, cells: Cells) -> bool:
    """Whether "NA" or "null" beside "21" are names, as they are under "region" or "channel"."""
    named = names_labels(column)
    return bool(named and pc.any(pc.match_substring_regex(cells, r"^[A-Za-z]+$")).as_py())


def one_spelling(column: str, cells: Cells) -> tuple[Cells, str]:
    """Values that differ only in case or spacing, each in its commonest form; and what changed."""
    if names_identifiers(column) or _are_tokens(cells):
        return cells, ""
    texts = unique(cells)
    if (composed := _composed(texts)) is not None:
        cells = composed.take(pc.index_in(cells, texts))
        texts = unique(cells)
    keys = pc.utf8_lower(pc.utf8_normalize(texts, "NFKD"))
    keys = pc.binary_join(pc.utf8_split_whitespace(keys), " ").dictionary_encode()
    if len(keys.dictionary) == len(texts):
        return cells, ""
    places = pc.index_in(cells, texts).fill_null(-1).to_numpy()
    uses = np.bincount(places[places >= 0], minlength=len(texts))
    forms = pd.DataFrame({"key": keys.indices.to_numpy(), "uses": uses, "text": texts.to_pandas()})
    forms = forms.assign(length=forms["text"].str.len(), shouts=forms["text"].str.isupper())
    forms = forms.sort_values(["uses", "shouts", "length", "text"], ascending=[False, *[True] * 3])
    forms["kept"] = forms.groupby("key")["text"].transform("first")
    changed = forms[forms["text"] != forms["kept"]]
    pairs = zip(changed["text"], changed["kept"], strict=True)
    merged = listing(f"{quoted([text])} as {quoted([kept])}" for text, kept in pairs)
    kept = pa.array(forms["kept"].sort_index().tolist(), pa.string())
    spelled = kept.take(pa.array(places, mask=places < 0))
    return pa.chunked_array([spelled]), f"In “{column}”, read {merged}."


def _composed(texts: pa.Array) -> pa.Array | None:
    """With each accent joined to its letter, if any is apart. Arrow before 26 cannot compose."""
    accented = pc.invert(pc.string_is_ascii(texts))
    written = texts.filter(accented).to_pylist()
    composed = [unicodedata.normalize("NFC", text) for text in written]
    if composed == written:
        return None
    return pc.replace_with_mask(texts, accented, pa.array(composed, texts.type))


def _are_tokens(cells: Cells) -> bool:
    """Whether values look like "aZ3kQ", where case tells one from another."""
    texts = pc.unique(sample(cells)).to_pylist()
    jumbled = [t for t in texts if re.fullmatch(r"[\w=+/-]*[a-z]\d*[A-Z][\w=+/-]*", t[:100])]
    with_digits = sum(any(map(str.isdigit, text)) for text in jumbled)
    return len(jumbled) > max(20, len(texts) / 3) or with_digits > len(texts) / 3
