"""Users' text, kept as text where Streamlit renders Markdown."""

import re

from apportion.wording import unbroken

# Links, emoji and arrows are found after escapes are read, so a word joiner breaks them up.
_JOINED = re.compile(r"(?i)(:(?=[a-z/+_-])|www(?=\.)|@|[-<](?=[->])|[<>~](?==))")
# Only what could be markup is escaped, here or beside other text.
_MARKUP = re.compile(
    r"[\\`*\[\]{}<~$|#:]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|^[-+=>(]|(?<=\d)[.)](?= |$)"
)


def literal(text: object) -> str:
    """A user's text, safe in labels, alerts, tabs and captions."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(_JOINED.sub("\\1\u2060", unbroken(str(text))).split()))


def field_label(label: str) -> str:
    """A field's whole label, without the escapes that nothing else in it makes necessary.

    Streamlit gives a screen reader the label as it is written, backslashes and all.
    """
    unescaped = re.sub(r"\\.", "", label)
    has_link = re.search(r"[\[\]]", unescaped) or re.search(r"\]\\?[(\[:]", label)
    harmless = [mark for mark in "$*`" if label.count(mark) == 1] + ([] if has_link else ["[", "]"])

    def spoken(escape: re.Match[str]) -> str:
        mark, after = escape[1], label[escape.end() :]
        starts_no_directive = mark == ":" and not re.match(r"\S*\[", after)  # As in :red[text].
        is_plain = mark in harmless or starts_no_directive or (mark == "#" and escape.start() > 0)
        return mark if is_plain else escape[0]

    return re.sub(r"\\(.)", spoken, label)
