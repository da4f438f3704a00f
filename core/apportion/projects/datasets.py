"""The table of an analysis, and the files and steps behind it."""

import hashlib
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from apportion.caching import cached_property
from apportion.errors import InputError
from apportion.tables.columns import plain, quoted
from apportion.tables.kinds.units import FileUnits, file_units
from apportion.tables.options import AmbiguousColumnError, Question, ReadOptions
from apportion.tables.preparation.recipe import FileSteps, Recipe, guess_steps, with_guesses
from apportion.tables.preparation.steps import LoggedStep, Prepared, prepare
from apportion.tables.read.table import Reading, answered, read_with_questions

# Two years of monthly exports, and a few other files.
MOST_FILES = 30
# A tenth of the largest upload. Past it, a file without sheets is not held for another reading.
_MOST_KEPT_BYTES = 100_000_000
_NO_ANSWERS = {"decimal": None, "date_order": None}


def digest_of(table: pd.DataFrame) -> str:
    """Differs wherever two tables do."""
    content = pd.util.hash_pandas_object(table).to_numpy().tobytes()
    return hashlib.sha256(repr(list(table.dtypes.items())).encode() + content).hexdigest()


@dataclass(frozen=True, eq=False)
class DataFile:
    name: str
    reading: Reading
    """Its ambiguous columns stay text here, so that an answer can be changed."""
    options: ReadOptions = field(default_factory=ReadOptions)
    content: bytes | None = None
    """For reading it in another way. It is never saved: other sheets may be private."""

    @classmethod
    def read(
        cls, name: str, source: str | Path | bytes, options: ReadOptions | None = None
    ) -> "DataFile":
        options = options or ReadOptions()
        reading = read_with_questions(source, options.model_copy(update=_NO_ANSWERS))
        if (options.decimal or options.date_order) and not reading.questions:
            reading = read_with_questions(source, options)
        if isinstance(source, bytes) and (reading.sheets or len(source) <= _MOST_KEPT_BYTES):
            return cls(name, reading, options, source)
        return cls(name, reading, options)

    @classmethod
    def read_like(
        cls,
        earlier: Sequence["DataFile"],
        name: str,
        source: str | Path | bytes,
        options: ReadOptions | None = None,
    ) -> "DataFile":
        """Read with the sheet and header chosen for an earlier file, if that gives its columns."""
        given = options.model_dump(exclude_defaults=True) if options else {}
        for file in earlier:
            if way := file.options.model_dump(exclude_defaults=True, exclude=set(_NO_ANSWERS)):
                with suppress(InputError):
                    same = cls.read(name, source, ReadOptions.parse(way | given))
                    if same.columns == file.columns:
                        return same
        return cls.read(name, source, options)

    def followed_by(self, newer: "DataFile | None") -> "DataFile":
        """The newer file, with this one's answers to its questions."""
        if newer is None:
            return self
        answers = self.options.model_dump(include=set(_NO_ANSWERS))
        given = newer.options.model_dump(exclude_defaults=True)
        return replace(newer, options=ReadOptions.parse(answers | given))

    @cached_property
    def settled(self) -> Reading:
        return answered(self.reading, self.options)

    @property
    def columns(self) -> set[str]:
        return set(map(plain, self.reading.table.columns))


@dataclass(frozen=True, eq=False)
class Dataset:
    table: pd.DataFrame
    source: str
    notes: tuple[str, ...] = ()
    sample: str | None = None
    files: tuple[DataFile, ...] = ()
    recipe: Recipe | None = None
    steps: tuple[LoggedStep, ...] = ()
    """What the recipe did and guessed, and each amount's totals."""
    problem: str = ""
    """Why the recipe cannot be followed. Nothing is analysed until it can."""

    @classmethod
    def of(cls, files: Sequence[DataFile], recipe: Recipe | None = None) -> "Dataset":
        """The table that a recipe makes of some files. Several files need one, or get a guess."""
        if len(files) > MOST_FILES:
            raise InputError(f"{len(files)} files are past the limit of {MOST_FILES}.")
        if len(files) > 1 and not (recipe and recipe.files):
            recipe = (recipe or Recipe()).model_copy(update={"files": first_steps(files)})
        if recipe and len(recipe.files) == len(files):  # An answer may have made dates of a column.
            pairs = zip(recipe.files, files, strict=True)
            guessed = tuple(with_guesses(steps, file.settled.table) for steps, file in pairs)
            recipe = recipe.model_copy(update={"files": guessed})
        lead = {file: f"{file.name}: " if len(files) > 1 else "" for file in files}
        notes = tuple(lead[file] + note for file in files for note in file.settled.notes)
        source = " + ".join(file.name for file in files)
        read = cls(files[0].settled.table, source, notes, files=tuple(files), recipe=recipe)
        if recipe is None:
            return read
        try:
            for file, steps in zip(files, recipe.files, strict=False):
                refuse_ambiguous(file.settled.questions, _named_in(steps))
            prepared = read.prepared
        except InputError as error:
            return replace(read, problem=str(error))
        made = replace(read, table=prepared.table, steps=prepared.account)
        vars(made)["prepared"] = prepared
        return made

    @cached_property
    def prepared(self) -> Prepared:
        """The recipe's work in full. A stored project holds less, so there it is done again."""
        return prepare([file.settled.table for file in self.files], self.recipe)

    @cached_property
    def units(self) -> FileUnits:
        readings = [file.settled for file in self.files]
        in_cells = {name: sign for each in readings for name, sign in each.currencies.items()}
        sources = (each.table for each in readings if each.table is not self.table)
        return file_units([*sources, self.table], in_cells)

    @cached_property
    def digest(self) -> str:
        return digest_of(self.table)

    @cached_property
    def size(self) -> int:
        """Roughly the bytes that it holds in memory."""
        tables = {id(t): t for t in (self.table, *(file.reading.table for file in self.files))}
        contents = sum(len(file.content or b"") for file in self.files)
        return contents + sum(int(table.memory_usage().sum()) for table in tables.values())

    @property
    def questions(self) -> list[Question]:
        """Those that are still open."""
        return [question for file in self.files for question in file.settled.questions]

    def _place_of(self, file: DataFile, chosen: Collection[str]) -> int | None:
        """Which of the files this one is a newer copy of, if any."""
        used = self.recipe.files if self.recipe and self.recipe.files else [None] * len(self.files)
        scores = {}
        for place, (old, steps) in enumerate(zip(self.files, used, strict=False)):
            named = {*chosen, *(_named_in(steps) if steps else ())}
            shared = len(old.columns & file.columns) / len(old.columns | file.columns)
            needed = old.columns & set(map(plain, named))
            if needed <= file.columns and (shared >= 0.5 or len(needed) > 1):
                scores[place] = (shared, old.name == file.name)
        best = [place for place, score in scores.items() if score == max(scores.values())]
        return best[0] if len(best) == 1 else None

    def renewed(self, files: Sequence[DataFile], chosen: Collection[str]) -> "Dataset | None":
        """The same steps and answers on newer copies of some files; None if any is a stranger."""
        places = {self._place_of(file, chosen): file for file in files}
        if None not in places and len(places) == len(files):
            every = [old.followed_by(places.get(place)) for place, old in enumerate(self.files)]
            return self._followed_by(Dataset.of(every, self.recipe))
        if not self.files or any(f.columns != self.files[0].columns for f in (*self.files, *files)):
            return None
        recipe = self.recipe  # Parts of one table, such as its months, give way to other parts.
        if recipe and recipe.files:
            labelled = ({"label": Path(file.name).stem} for file in files)
            steps = tuple(recipe.files[0].model_copy(update=label) for label in labelled)
            recipe = recipe.model_copy(update={"files": steps})
        return self._followed_by(Dataset.of(list(map(self.files[0].followed_by, files)), recipe))

    def _followed_by(self, newer: "Dataset") -> "Dataset":
        """With a first note on the columns, such as campaigns, that the steps now add or lack."""
        if self.recipe is None or self.problem or newer.problem:
            return newer
        before, after = self.table.columns, newer.table.columns
        changes = (
            ("The newer data adds {} to the table.", after.difference(before)),
            ("The newer data no longer has {}.", before.difference(after)),
        )
        notes = [sentence.format(quoted(names, 20)) for sentence, names in changes if len(names)]
        noted = replace(newer, notes=(*notes, *newer.notes))
        vars(noted)["prepared"] = newer.prepared
        return noted


def _named_in(steps: FileSteps) -> list[str]:
    """The columns that a file's steps use."""
    return [*steps.roles, *steps.columns, *steps.totals, *steps.summaries]


def first_steps(
    files: Sequence[DataFile], known: Sequence[FileSteps] = ()
) -> tuple[FileSteps, ...]:
    """The known steps of the first files, and a guess for each of the rest."""
    steps = list(known)
    for file in files[len(known) :]:
        label = Path(file.name).stem
        while label in (earlier.label for earlier in steps):
            label += f" {len(steps) + 1}"
        steps.append(guess_steps(file.settled.table, label))
    return tuple(steps)


def refuse_ambiguous(questions: Sequence[Question], columns: Collection[str]) -> None:
    """An open question stops only the work that names its column."""
    for question in questions:
        if plain(question.column) in map(plain, columns):
            raise AmbiguousColumnError(question)
