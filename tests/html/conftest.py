import pytest

from support.browser import CHROMIUM, Browser


@pytest.fixture(autouse=True, scope="session")
def _needs_the_plot_extra():
    pytest.importorskip("jinja2")
    pytest.importorskip("matplotlib")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    chromium = Browser(tmp_path_factory.mktemp("profile"))
    yield chromium
    chromium.close()
