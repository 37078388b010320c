"""The manual's Cython module builds against the package, and gets the same bits."""

import importlib.util
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import mixwell
from support.chains import ar1
from support.systems import EMULATOR

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(EMULATOR == "Wine", reason="Wine lacks the compiler that setuptools needs"),
]

PAGE = (Path(__file__).parents[1] / "docs" / "c-interface.md").read_text("utf-8")
HEADER = Path(mixwell.get_include(), "mixwell.h").read_text("utf-8")
FIGURES = re.findall(r"MIXWELL_(\w+) = ", HEADER[HEADER.index("MIXWELL_MEAN") :].split("};")[0])

# Added to the manual's module. Naming each constant here checks the .pxd against the header.
PROBE = f"""
from mixwell cimport MIXWELL_API_VERSION, MIXWELL_BAD_DRAWS, MIXWELL_BAD_REQUEST
from mixwell cimport {", ".join(f"MIXWELL_{name}" for name in FIGURES)}

FIGURES = dict({", ".join(f"{name.lower()}=MIXWELL_{name}" for name in FIGURES)})
VERSIONS = (api.version, MIXWELL_API_VERSION)
BAD_DRAWS, BAD_REQUEST = MIXWELL_BAD_DRAWS, MIXWELL_BAD_REQUEST

def call(x, size_t address, int figure, double probability, double[::1] out, int threads):
    cdef mixwell_draws draws
    draws.data = <const void*>address
    draws.chains, draws.draws, draws.variables = x.shape
    draws.chain_stride, draws.draw_stride, draws.variable_stride = x.strides
    draws.is_float32 = x.itemsize == 4
    cdef mixwell_request request = mixwell_request(figure, probability)
    cdef int status
    with nogil:
        status = api.figures(&draws, &request, 1, &out[0], threads)
    return status
"""


def listing(name):
    return re.search(rf'^```\w+ title="{name}"\n(.*?)^```', PAGE, re.DOTALL | re.MULTILINE)[1]


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extension")
    (folder / "my_sampler.pyx").write_text(listing("my_sampler.pyx") + PROBE)
    (folder / "setup.py").write_text(listing("setup.py"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CFLAGS", "-O0 -g0")
        command = [sys.executable, "setup.py", "build_ext", "--inplace"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    library = folder / f"my_sampler{sysconfig.get_config_var('EXT_SUFFIX')}"
    spec = importlib.util.spec_from_file_location("my_sampler", library)
    built = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(built)
    return built


@pytest.fixture(scope="module")
def draws():
    x = ar1(np.random.default_rng(0), 0.6, (4, 301, 12))
    x[1, 2, 3], x[:, :, 4] = np.nan, 1
    return x


def call(module, x, figure, probability=0.3, threads=2):
    out = np.full(x.shape[2], -1.0)
    return module.call(x, x.ctypes.data, figure, probability, out, threads), out


def from_python(name, x):
    if name == "ess_quantile":
        return mixwell.ess_quantile(x, 0.3)
    if name.startswith("hdi"):
        return mixwell.hdi(x, prob=0.3)[:, int(name == "hdi_upper")]
    if name in ("mean", "sd", "median", "mad", "quantile"):
        column = "quantile:0.3" if name == "quantile" else name
        return mixwell.summary(x, columns={"wanted": column})["wanted"]
    return getattr(mixwell, name)(x)


def test_the_manuals_example_gets_the_same_bits(module, draws):
    expected = [mixwell.rhat(draws), mixwell.ess_bulk(draws)]
    np.testing.assert_array_equal(module.rhat_and_ess(draws), expected)


@pytest.mark.parametrize("name", [name.lower() for name in FIGURES])
def test_each_figure_gets_the_same_bits_from_any_layout(module, draws, name):
    for x in (draws, np.asfortranarray(draws, np.float32)[::-1, ::2]):
        status, out = call(module, x, module.FIGURES[name])
        assert status == 0
        np.testing.assert_array_equal(out, from_python(name, x))


def test_a_bad_call_returns_its_error_and_writes_nothing(module, draws):
    quantile = module.FIGURES["quantile"]
    calls = [
        (module.BAD_DRAWS, call(module, draws[:, :0], quantile)),
        (module.BAD_DRAWS, call(module, np.broadcast_to(0.0, (2, 2**31, 1)), quantile)),
        (module.BAD_REQUEST, call(module, draws, len(FIGURES))),
        (module.BAD_REQUEST, call(module, draws, quantile, probability=1.5)),
        (module.BAD_REQUEST, call(module, draws, quantile, probability=np.nan)),
        (module.BAD_REQUEST, call(module, draws, quantile, threads=0)),
    ]
    for expected, (status, out) in calls:
        assert status == expected
        assert (out == -1).all()


def test_the_package_has_the_version_of_its_header(module):
    assert module.VERSIONS == (1, 1)
