"""The commands of the tutorial and the README print what those pages show."""

import doctest
import os
import re
import subprocess
import sysconfig
from pathlib import Path

import pytest

from support.systems import not_on_windows

ROOT = Path(__file__).parents[1]
SCRIPT = re.compile(r'^```bash title="(.+)"\n((?s:.*?))^```', re.MULTILINE)
COMMAND = re.compile(r"^\$ (.+)\n((?s:.*?))(?=^\$ |^```)", re.MULTILINE)


@pytest.mark.slow
@not_on_windows("has no bash, for which these pages are written")
@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_commands_print_what_the_page_shows(page, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    text = (ROOT / page).read_text("utf-8")
    for name, script in SCRIPT.findall(text):
        Path(name).write_text(script)
    commands = COMMAND.findall(text)
    assert commands
    for command, shown in commands:
        run = subprocess.run(
            ["bash", "-c", f"exec 2>&1; {command}"], capture_output=True, text=True
        )
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert doctest.OutputChecker().check_output(shown, run.stdout, flags), (command, run.stdout)
