"""One owner's projects on this machine, and the projects that are open in this process."""

import hashlib
import os
import re
import shutil
import threading
import weakref
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path

from apportion.errors import InputError
from apportion.projects.manifest import MANIFEST, read_manifest
from apportion.projects.project import UNTITLED, Project
from apportion.projects.storage import open_project, save_folder
from apportion.writing import write_atomically

MOST_OPEN = 16
MOST_OPEN_BYTES = 1_000_000_000

# A project is one object however many tabs show it. The latest ones outlive their tabs.
_open: "weakref.WeakValueDictionary[Path, Project]" = weakref.WeakValueDictionary()
_recent: dict[Path, tuple[Project, int]] = {}
_deleted: "weakref.WeakSet[Project]" = weakref.WeakSet()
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
        with self._lock:
            found = [_entry(path) for path in self.folder.glob(f"[!.]*/{MANIFEST}")]
        return sorted(found, key=lambda entry: entry.saved, reverse=True)

    def open(self, project_id: str) -> Project:
        folder = self.folder_of(project_id)
        with self._lock:
            project = _open.get(folder)
            if project is None:
                if not folder.is_dir():
                    raise InputError("That project is no longer there.")
                project = open_project(folder)
                project.id = project_id
            _hold(folder, project)
        return project

    def save(self, project: Project) -> None:
        """Save what has changed, and remember it as the project to come back to."""
        folder = self.folder_of(project.id)
        with self._lock:
            if project in _deleted:
                return
            _hold(folder, project)
            if project.datasets or project.name != UNTITLED or folder.exists():
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                save_folder(project, folder)
            if self.folder.exists() and self.last_id() != project.id:
                write_atomically(self.folder / "last", project.id.encode())

    def last_id(self) -> str | None:
        with suppress(OSError, UnicodeError):
            return (self.folder / "last").read_text(encoding="ascii")
        return None

    def delete(self, project_id: str) -> None:
        folder = self.folder_of(project_id)
        with self._lock:
            with _registry:
                _recent.pop(folder, None)
                if (project := _open.pop(folder, None)) is not None:
                    _deleted.add(project)
            if folder.exists():
                shutil.rmtree(folder.rename(folder.with_name(f".deleted-{project_id}")))

    def folder_of(self, project_id: str) -> Path:
        if not re.fullmatch(r"[0-9a-f]{32}", project_id):
            raise InputError("That project is no longer there.")
        return self.folder / project_id


def is_deleted(project: Project) -> bool:
    return project in _deleted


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
