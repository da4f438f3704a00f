"""The words of a project's data: what the user chose, and otherwise what the files say."""

from apportion import analyses
from apportion.projects.contents import Contents
from apportion.report.words import Words, chosen_words


def choices_name(key: str) -> str:
    """Where the words of an analysis's data are kept among the choices."""
    return f"{key}:words"


def words_of(project: Contents, key: str) -> Words:
    """`key` is that of the analysis that reads the data."""
    if (data := project.datasets.get(key)) is None:
        return Words()
    chosen, settings = project.choices.get(choices_name(key), {}), analyses.load(key)
    return chosen_words(
        list(data.table.columns), data.units, chosen, settings.chosen_in(project.choices)
    )
