import pytest

import mixwell
from support.command import EXAMPLES


@pytest.fixture(autouse=True)
def pyplot():
    module = pytest.importorskip("matplotlib.pyplot")
    module.switch_backend("agg")
    yield module
    module.close("all")


@pytest.fixture(scope="session")
def funnel():
    return mixwell.read(EXAMPLES / "eight_schools_centered")
