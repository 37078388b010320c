import asyncio
import sys
import threading
from pathlib import Path

import pytest
from hypothesis import settings

from mixwell import _core
from support.systems import EMULATOR

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# These need five large libraries and CmdStan. .ci/samplers installs those, and names the folder.
collect_ignore = ["real_samplers"]

# Wine 8 refuses to send on a socket while another thread does. asyncio would then lose a wake-up,
# and Zarr would wait forever, so threads take turns to wake a loop.
if EMULATOR == "Wine":
    _waking, _wake = threading.RLock(), asyncio.BaseEventLoop.call_soon_threadsafe

    def _wake_in_turn(*args, **options):
        with _waking:
            return _wake(*args, **options)

    asyncio.BaseEventLoop.call_soon_threadsafe = _wake_in_turn


@pytest.fixture(autouse=True)
def closed_figures():
    """Examples leave their figures open, and pyplot warns in whichever test opens the 21st."""
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture(scope="session")
def shared_data():
    """Sampler output that is not ours to ship, or too large to: `../shared/data`, if present."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the external data sets are not beside this checkout")
    return folder


@pytest.fixture(params=_core.instruction_sets())
def instruction_set(request):
    """Run the test on every build of the kernels that this CPU supports."""
    previous = _core.instruction_set()
    _core.use_instruction_set(request.param)
    yield request.param
    _core.use_instruction_set(previous)
