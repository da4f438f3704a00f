"""A whole result as bytes, which only the installation that wrote them will read.

A fitted model is kept by `pickle`, and reading a pickle runs code. So the bytes are signed with a
secret that never leaves this user's account, and with the code that made them.
"""

import copyreg
import dataclasses
import hashlib
import hmac
import io
import pickle
import secrets
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from platformdirs import user_config_path

from apportion.writing import write_atomically

_SIGNATURE_BYTES = 32


def sealed(result: object, fingerprint: str, table: pd.DataFrame) -> bytes:
    """The result's own `table` of data is left out, since the project holds it."""
    with pa.CompressedOutputStream(packed := pa.BufferOutputStream(), "zstd") as file:
        _Writer(file, table).dump(result)
    content: bytes = packed.getvalue().to_pybytes()
    return _signature(content, fingerprint) + content


def unsealed(kept: bytes, fingerprint: str, table: pd.DataFrame) -> Any | None:
    """None unless this installation sealed it, for the same data and settings."""
    signature, content = kept[:_SIGNATURE_BYTES], kept[_SIGNATURE_BYTES:]
    if not hmac.compare_digest(signature, _signature(content, fingerprint)):
        return None
    with pa.CompressedInputStream(pa.BufferReader(content), "zstd") as file:
        return _Reader(io.BufferedReader(file), table).load()


class _Writer(pickle.Pickler):
    def __init__(self, file: Any, table: pd.DataFrame) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._table = table

    def persistent_id(self, value: object) -> str | None:
        return "table" if value is self._table else None

    def reducer_override(self, value: Any) -> Any:
        """A dataclass's fields alone: what it has cached can be large, and is soon found again."""
        if isinstance(value, type) or not dataclasses.is_dataclass(value):
            return NotImplemented
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return copyreg.__newobj__, (type(value),), fields  # type: ignore[attr-defined]


class _Reader(pickle.Unpickler):
    def __init__(self, file: Any, table: pd.DataFrame) -> None:
        super().__init__(file)
        self._table = table

    def persistent_load(self, name: str) -> pd.DataFrame:
        return self._table


def _signature(content: bytes, fingerprint: str) -> bytes:
    signing = hmac.new(_secret(), _code() + fingerprint.encode(), hashlib.sha256)
    signing.update(content)
    return signing.digest()


def _secret() -> bytes:
    path = user_config_path("apportion", appauthor=False) / "private" / "secret"
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, secrets.token_bytes(_SIGNATURE_BYTES))
    return path.read_bytes()


@cache
def _code() -> bytes:
    digest = hashlib.sha256(f"{sys.version} {np.__version__} {pd.__version__}".encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.digest()
