"""Users' text, kept as text where Streamlit renders Markdown."""

import re

# Links, emoji and arrows are found after escapes are read, so a word joiner breaks them up.
_JOINED = re.compile(r"(?i)(:(?=[a-z/+_-])|www(?=\.)|@|[-<](?=[->])|[<>~](?==))")
# Only what could be markup is escaped, for a screen reader is given a label with its escapes.
_MARKUP = re.compile(
    r"[\\`*\[\]{}<~$|#:]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|^[-+=>(]|(?<=\d)[.)](?= |$)"
)


def literal(text: object) -> str:
    """A user's text, safe in labels, alerts, tabs and captions."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(_JOINED.sub("\\1\u2060", str(text)).split()))
