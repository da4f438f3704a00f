"""The project format: one JSON manifest, and the Parquet tables that it names."""

import json
import weakref
from collections.abc import Callable
from typing import Annotated, Any

import pandas as pd
from pydantic import BaseModel, StringConstraints, ValidationError

from apportion import __version__
from apportion.errors import InputError
from apportion.projects.contents import Contents
from apportion.projects.datasets import DataFile, Dataset, digest_of
from apportion.projects.records import Record
from apportion.results import Check, Claim, Result, Row
from apportion.tables.options import Question, ReadOptions
from apportion.tables.preparation.recipe import Recipe
from apportion.tables.preparation.steps import LoggedStep
from apportion.tables.read.table import Reading

FORMAT = 2
MANIFEST = "project.json"
TableName = Annotated[str, StringConstraints(pattern=r"^tables/[0-9a-f]{32}\.parquet$")]


class _File(BaseModel):
    name: str
    table: TableName
    notes: tuple[str, ...]
    questions: tuple[Question, ...]
    options: ReadOptions
    currencies: dict[str, str] = {}


class _Dataset(BaseModel):
    source: str
    table: TableName
    notes: tuple[str, ...]
    sample: str | None
    files: list[_File]
    recipe: Recipe | None
    steps: tuple[LoggedStep, ...]
    problem: str


class _Result(BaseModel):
    table: TableName
    checks: tuple[Check, ...]
    summary: str
    claim: Claim
    dataset: str
    settings: tuple[dict[str, Any], ...]
    release: str


class Manifest(BaseModel):
    format: int
    release: str
    name: str
    datasets: dict[str, _Dataset]
    choices: dict[str, dict[str, Any]]
    about: dict[str, str]
    weights: dict[str, TableName]
    results: dict[str, _Result]


def describe(project: Contents) -> tuple[bytes, dict[str, pd.DataFrame]]:
    """The manifest, and the tables by the names it gives them."""
    tables = {}

    def named(table: pd.DataFrame) -> str:
        tables[name := _name_of(table)] = table
        return name

    def file(source: DataFile) -> _File:
        reading = source.reading
        kept = {"notes": reading.notes, "questions": reading.questions, "options": source.options}
        kept["currencies"] = reading.currencies
        return _File.model_validate(kept | {"name": source.name, "table": named(reading.table)})

    datasets = dict(project.datasets)
    manifest = Manifest(
        format=FORMAT,
        release=__version__,
        name=project.name,
        datasets={
            key: _Dataset.model_validate(
                vars(data) | {"table": named(data.table), "files": list(map(file, data.files))}
            )
            for key, data in datasets.items()
        },
        choices=json.loads(json.dumps(project.choices, default=_plain_value, skipkeys=True)),
        about=dict(project.about),
        weights={name: named(table) for name, table in dict(project.weights).items()},
        results={
            key: _Result.model_validate(
                vars(record) | vars(record.result) | {"table": named(record.result.table)}
            )
            for key, record in dict(project.records).items()
            if record.dataset in datasets and record.digest == datasets[record.dataset].digest
        },
    )
    return manifest.model_dump_json(indent=1).encode(), tables


def read_manifest(content: bytes) -> Manifest:
    try:
        fields = json.loads(content)
        if fields["format"] > FORMAT:
            raise InputError(
                f"This project was saved by a later Apportion, in format {fields['format']}. This "
                f"one ({__version__}) reads up to format {FORMAT}. Upgrade Apportion to open it."
            )
        return Manifest.model_validate(fields)
    except (json.JSONDecodeError, UnicodeError, ValidationError, LookupError, TypeError) as error:
        raise damaged(f"its {MANIFEST} cannot be read") from error
    except RecursionError as error:
        raise damaged(f"its {MANIFEST} is nested too deeply") from error


def restore(manifest: Manifest, table: Callable[[str], pd.DataFrame]) -> Contents:
    def file(saved: _File) -> DataFile:
        reading = Reading(
            table(saved.table), saved.notes, saved.questions, currencies=saved.currencies
        )
        if any(question.column not in reading.table for question in saved.questions):
            raise damaged("a table lacks a column")
        return DataFile(saved.name, reading, saved.options)

    project = Contents(manifest.name, choices=manifest.choices, about=manifest.about)
    if manifest.format == 1 and (drivers := project.choices.get("drivers")):
        # It keeps the learner that it was made with, which was the default and so went unnamed.
        network = drivers.setdefault("network", {})
        if isinstance(network, dict):
            network.setdefault("learner", "augmented_naive")
    project.weights = {key: table(name) for key, name in manifest.weights.items()}
    for key, data in manifest.datasets.items():
        parts: dict[str, Any] = {"table": table(data.table), "files": tuple(map(file, data.files))}
        project.datasets[key] = Dataset(**dict(data) | parts)
    for key, saved in manifest.results.items():
        rows = table(saved.table)
        if saved.dataset not in project.datasets or tuple(rows.columns) != Row._fields:
            raise damaged("a result does not fit its data")
        result = Result(table=rows, checks=saved.checks, summary=saved.summary, claim=saved.claim)
        digest = project.datasets[saved.dataset].digest
        project.records[key] = Record(result, saved.dataset, digest, saved.settings, saved.release)
    return project


def damaged(why: str) -> InputError:
    return InputError(f"This project is damaged, or is not an Apportion project: {why}.")


_names: dict[int, str] = {}


def _name_of(table: pd.DataFrame) -> str:
    """A name after the content, so that saving a choice never writes the data again."""
    if id(table) not in _names:
        _names[id(table)] = f"tables/{digest_of(table)[:32]}.parquet"
        weakref.finalize(table, _names.pop, id(table), None)
    return _names[id(table)]


def _plain_value(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
