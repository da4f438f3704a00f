"""The words of a project's data: what the user chose, and otherwise what the files say."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import PurePath

from apportion import analyses
from apportion.projects.contents import Contents
from apportion.projects.datasets import Dataset
from apportion.report.words import Words, chosen_words
from apportion.tables.kinds.units import is_spend
from apportion.tables.kinds.vocabulary import AMOUNT, CURRENCY_CODES, SPEND, says, words

# Compounds such as “tvspend” may name a channel, so their wildcards are left out.
_NO_CHANNEL = re.compile(SPEND.replace(r"\w*", "") + f"|{AMOUNT}|{CURRENCY_CODES}|net|total|ad")


def choices_name(key: str) -> str:
    """Where the words of an analysis's data are kept among the choices."""
    return f"{key}:words"


def words_of(project: Contents, key: str) -> Words:
    """`key` is that of the analysis that reads the data."""
    if (data := project.datasets.get(key)) is None:
        return Words()
    chosen, settings = project.choices.get(choices_name(key), {}), analyses.load(key)
    found = chosen_words(
        list(data.table.columns), data.units, chosen, settings.chosen_in(project.choices)
    )
    after_files = _named_after_files(data, found, chosen.get("names", {}))
    return replace(found, names={**found.names, **after_files})


def _named_after_files(data: Dataset, found: Words, chosen: Collection[str]) -> Mapping[str, str]:
    """Once meta.csv is joined to other files, its “Amount spent” no longer says on what."""
    names: dict[str, str] = {}
    for column in data.table.columns if data.files[1:] else ():
        if column in chosen or not (
            is_spend(column) and all(map(_NO_CHANNEL.fullmatch, words(column)))
        ):
            continue
        homes = [file for file in data.files if column in file.reading.table]
        if len(homes) != 1 or found.outcome in homes[0].reading.table:
            continue
        stem = " ".join(re.findall(r"[^\W\d_]+", PurePath(homes[0].name).stem))
        name = stem[:1].upper() + stem[1:] + " spend" * (not says(stem, SPEND))
        if stem and name not in {*found.names, *found.names.values(), *names.values()}:
            names[column] = name
    return names
