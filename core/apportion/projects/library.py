"""One owner's projects on this machine, and the projects that are open in this process."""

import hashlib
import os
import re
import shutil
import threading
import uuid
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from platformdirs import user_data_path

from apportion.errors import InputError
from apportion.projects.contents import UNTITLED
from apportion.projects.manifest import MANIFEST, describe, read_manifest
from apportion.projects.merging import clash, take_changes, work_in
from apportion.projects.project import Project
from apportion.projects.storage import save_folder, saved_manifest, table_reader
from apportion.writing import write_atomically

# What stays in memory after its tab is closed: a small team's projects, or one largest upload.
MOST_OPEN = 16
MOST_OPEN_BYTES = 1_000_000_000

# A project is one object however many tabs show it. The latest ones outlive their tabs.
_open: "weakref.WeakValueDictionary[Path, Project]" = weakref.WeakValueDictionary()
_recent: dict[Path, tuple[Project, int]] = {}
_deleted: "weakref.WeakSet[Project]" = weakref.WeakSet()
# Each project's manifest as this process last read or wrote it. Any other is another server's work.
_seen: "weakref.WeakKeyDictionary[Project, bytes | None]" = weakref.WeakKeyDictionary()
_branched: "weakref.WeakSet[Project]" = weakref.WeakSet()
_registry = threading.Lock()
_owners = [threading.RLock() for _ in range(64)]


class Entry(NamedTuple):
    id: str
    name: str
    saved: datetime
    sources: tuple[str, ...] = ()
    has_uploads: bool = False
    problem: str = ""


def home() -> Path:
    return Path(os.environ.get("APPORTION_HOME") or user_data_path("apportion", appauthor=False))


class Library:
    def __init__(self, owner: str) -> None:
        self.folder = home() / "projects" / hashlib.sha256(owner.encode()).hexdigest()[:32]
        self._lock = _owners[hash(self.folder) % len(_owners)]

    def entries(self) -> list[Entry]:
        """The saved projects, the latest first."""
        with self._locked():
            found = [_entry(path) for path in self.folder.glob(f"[!.]*/{MANIFEST}")]
        return sorted(found, key=lambda entry: entry.saved, reverse=True)

    def open(self, project_id: str) -> Project:
        folder = self.folder_of(project_id)
        with self._locked():
            project = _open.get(folder)
            if project is None:
                if not folder.is_dir():
                    raise InputError("That project is no longer there.")
                project = Project.open(folder)
                project.id, _seen[project] = project_id, saved_manifest(folder)
            _hold(folder, project)
        return project

    def save(self, project: Project) -> None:
        """Save what has changed, and remember it as the project to come back to."""
        has_work = bool(project.datasets) or project.name != UNTITLED
        if has_work:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._locked():
            is_new = self.folder_of(project.id) not in _open
            if not is_new and project not in _deleted:
                self._catch_up(project)
            if project in _deleted:
                return
            folder = self.folder_of(project.id)
            _hold(folder, project)
            if has_work or folder.exists():
                _seen[project] = save_folder(project, folder)
            # An empty tab that was left open must not displace the work done since in another.
            if (
                (is_new or folder.exists())
                and self.folder.exists()
                and self.last_id() != project.id
            ):
                write_atomically(self.folder / "last", project.id.encode())

    def last_id(self) -> str | None:
        with suppress(OSError, UnicodeError):
            return (self.folder / "last").read_text(encoding="ascii")
        return None

    def delete(self, project_id: str) -> None:
        folder = self.folder_of(project_id)
        with self._locked():
            if (project := _release(folder)) is not None:
                _deleted.add(project)
            if folder.exists():
                shutil.rmtree(folder.rename(folder.with_name(f".deleted-{project_id}")))

    def folder_of(self, project_id: str) -> Path:
        if not re.fullmatch(r"[0-9a-f]{32}", project_id):
            raise InputError("That project is no longer there.")
        return self.folder / project_id

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Keeps out this owner's other tabs, and other servers on the same home."""
        with self._lock, ExitStack() as held:
            if self.folder.exists():
                with suppress(OSError):  # A home that cannot be written to can still be read.
                    held.enter_context(FileLock(self.folder / ".lock"))
            yield

    def _catch_up(self, project: Project) -> None:
        """Take in what another server saved. Where that clashes, go on as a copy."""
        folder, seen = self.folder_of(project.id), _seen.get(project)
        saved = saved_manifest(folder)
        if seen is None or saved == seen:
            return
        manifest, tables = describe(project)
        base, mine = read_manifest(seen), read_manifest(manifest)
        if saved is None:
            if work_in(mine) == work_in(base):
                _release(folder)
                _deleted.add(project)
            return
        read = table_reader(lambda name: (folder / name).read_bytes())
        with suppress(InputError, FileNotFoundError):  # A later release's, or damaged: left alone.
            theirs = read_manifest(saved)
            if not clash(work_in(base), work_in(mine), work_in(theirs)):
                take_changes(project, base, theirs, lambda n: tables[n] if n in tables else read(n))
                _seen[project] = saved
                return
        _release(folder)
        project.id, project.name = uuid.uuid4().hex, f"{project.name[:73]} (copy)"
        _seen[project] = None
        _branched.add(project)


def is_deleted(project: Project) -> bool:
    return project in _deleted


def has_just_branched(project: Project) -> bool:
    """True once, after the project became a copy so as not to overwrite another server's work."""
    branched = project in _branched
    _branched.discard(project)
    return branched


def _entry(path: Path) -> Entry:
    saved = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    try:
        manifest = read_manifest(path.read_bytes())
    except InputError as error:
        return Entry(path.parent.name, "Cannot be opened", saved, problem=str(error))
    datasets = manifest.datasets.values()
    sources = tuple(data.source for data in datasets)
    has_uploads = any(data.sample is None for data in datasets)
    return Entry(path.parent.name, manifest.name, saved, sources, has_uploads)


def _release(folder: Path) -> Project | None:
    with _registry:
        _recent.pop(folder, None)
        return _open.pop(folder, None)


def _hold(folder: Path, project: Project) -> None:
    size = sum(dataset.size for dataset in list(project.datasets.values()))
    with _registry:
        _open[folder] = project
        _recent.pop(folder, None)
        if project.datasets or project.choices:
            _recent[folder] = project, size
        while len(_recent) > 1 and (
            len(_recent) > MOST_OPEN or sum(held for _, held in _recent.values()) > MOST_OPEN_BYTES
        ):
            del _recent[next(iter(_recent))]
