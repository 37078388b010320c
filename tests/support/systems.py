"""Marks for the tests that a system or an emulator cannot run. Each gives the reason."""

import os
import sys

import pytest

# Set by .ci/arm and .ci/windows.
EMULATOR = os.environ.get("MIXWELL_EMULATOR")
IS_WINDOWS = sys.platform == "win32"


def not_on_windows(reason):
    return pytest.mark.skipif(IS_WINDOWS, reason=f"Windows {reason}")


def not_under(emulator, reason):
    return pytest.mark.skipif(emulator == EMULATOR, reason=f"{emulator} {reason}")


only_on_windows = pytest.mark.skipif(not IS_WINDOWS, reason="only Windows behaves so")
