import ast
import os
import stat
from pathlib import Path

import pytest

import apportion
from apportion.writing import write_atomically

resource = pytest.importorskip("resource", reason="needs a POSIX system")


def test_a_write_that_runs_out_of_room_leaves_the_earlier_file_and_no_draft(tmp_path):
    (report := tmp_path / "report.html").write_bytes(b"earlier")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            write_atomically(report, bytes(5000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == {report: b"earlier"}


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_file_keeps_its_mode_and_a_link_stays_a_link(tmp_path, mode):
    (file := tmp_path / "file").touch()
    file.chmod(mode)
    (link := tmp_path / "link").symlink_to("file")
    write_atomically(link, b"new")
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (b"new", mode)
    assert link.is_symlink()


def test_a_new_file_has_the_mode_of_any_other_and_may_have_the_longest_name(tmp_path):
    (plain := tmp_path / "plain").touch()
    write_atomically(new := tmp_path / ("n" * 255), b"new")
    assert new.stat().st_mode == plain.stat().st_mode


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(pipe, b"rows")
        assert (reader.read(), pipe.is_fifo()) == (b"rows", True)


def test_nothing_else_writes_a_file():
    writers = {
        path.name
        for path in Path(apportion.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Attribute) and node.attr in ("write_bytes", "write_text")
    }
    assert writers == {"writing.py"}
