"""The countries whose public holidays are known."""

from functools import cache


@cache
def countries() -> dict[str, str]:
    """Each country's name, by its two-letter code."""
    from holidays.registry import COUNTRIES

    return {code: name.replace("_", " ").title() for name, (_, code, *_) in COUNTRIES.items()}


def country_code(given: str) -> str:
    """The two-letter code for a code of two or three letters, or for an English name."""
    from holidays.registry import COUNTRIES

    wanted = given.strip().upper().replace(" ", "_")
    for name, (_, code, *aliases) in COUNTRIES.items():
        if wanted in (name.upper(), code, *aliases):
            return code
    raise ValueError(
        f"No holidays are known for the country “{given}”. Give its ISO code, such as US, GB or DE."
    )
