import errno

import pytest

from mixwell._base.errors import MissingExtraError, WriteError
from mixwell._base.extras import require
from mixwell._base.files import replacing


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing_behind(tmp_path):
    target = tmp_path / "out.txt"
    target.write_text("old")

    def write_until_full():
        with replacing(target) as temporary:
            temporary.write_text("half")
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(WriteError, match=r"out\.txt: cannot write: No space"):
        write_until_full()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_finished_write_replaces_the_file(tmp_path):
    with replacing(tmp_path / "out.txt") as temporary:
        temporary.write_text("new")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.txt", "new")]


def test_a_missing_library_gives_the_install_command():
    with pytest.raises(MissingExtraError, match=r'flying needs no_such_wing.*install "\.\[io\]"'):
        require("no_such_wing", "io", "flying")
