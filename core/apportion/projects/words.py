"""The words of a project's data: what the user chose, and otherwise what the files say."""

from typing import Any

from apportion.projects.contents import Contents
from apportion.report.words import Words

_OUTCOME_SETTINGS = ("target", "metric", "outcome", "metrics")


def choices_name(key: str) -> str:
    """Where the words of an analysis's data are kept among the choices."""
    return f"{key}:words"


def words_of(project: Contents, key: str) -> Words:
    """`key` is that of the analysis that reads the data."""
    chosen = project.choices.get(choices_name(key), {})
    outcome = outcome_of(project.choices.get(key, {}))
    return Words(
        chosen.get("currency", ""), chosen.get("units", {}), chosen.get("names", {}), outcome
    )


def outcome_of(settings: dict[str, Any]) -> str:
    named = next(filter(None, map(settings.get, _OUTCOME_SETTINGS)), "")
    return named if isinstance(named, str) else str(named[0])
