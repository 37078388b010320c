"""The manual's Dask script, as printed. The hooks refuse, and record, any address but 127.0.0.1."""

import asyncio
import json
import os
import re
import shutil
import signal
import ssl
import stat
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from distributed.comm import connect

from mixwell.batch import ClusterError, check_fits, read_results
from support.systems import needs_dask_cluster

MANUAL = Path(__file__).parents[2] / "docs" / "batch.md"
STAND_INS = {
    "srun": 'shift 2; exec "$@"',
    "dask": f'exec "{sys.executable}" -m dask "$@"',
    "mixwell": f'until [ -e go ]; do sleep 0.1; done; exec "{sys.executable}" -m mixwell "$@"',
}


def is_served(address, context):
    async def ask():
        comm = await connect(address, timeout=2, ssl_context=context)
        await comm.write({"op": "identity", "reply": True})
        answer = await comm.read()
        await comm.close()
        return answer["type"] == "Scheduler"

    try:
        return asyncio.run(ask())
    except OSError:
        return False


def trusting(folder, own=None):
    """Trust the cluster's certificate, and show the key in `own`, if any."""
    context = ssl.create_default_context(cafile=f"{folder}/cert.pem")
    context.check_hostname = False
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if own:
        context.load_cert_chain(f"{own}/cert.pem", f"{own}/key.pem")
    return context


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("openssl") or sys.platform != "linux", reason="needs openssl")
@needs_dask_cluster
def test_the_script_checks_fits_over_tls_and_refuses_a_client_without_its_key(make_fits, until):
    paths = make_fits(3)
    script = re.search(r"```sh\n(#!/bin/bash\n# dask\.sh\n.*?)```", MANUAL.read_text(), re.DOTALL)
    Path("dask.sh").write_text(script[1])
    Path("bin").mkdir()
    for name, body in STAND_INS.items():
        Path("bin", name).write_text(f"#!/bin/sh\n{body}\n")
        Path("bin", name).chmod(0o755)
    Path("other").mkdir()
    request = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=dask -keyout key.pem -out cert.pem"
    )
    subprocess.run(request.split(), cwd="other", check=True, capture_output=True)
    environment = os.environ | {
        "PATH": f"{Path('bin').absolute()}:{os.environ['PATH']}",
        "INTERFACE": "lo",
        "SLURM_CPUS_PER_TASK": "1",
        "MIXWELL_TEST_HOSTS": str(Path("hosts.log").absolute()),
    }
    job = subprocess.Popen(["bash", "dask.sh"], env=environment, process_group=0)
    try:
        file = until(lambda: next(Path().glob(".dask-*/scheduler.json"), None))
        until(lambda: file.read_text().endswith("}"))
        address, private = json.loads(file.read_text())["address"], file.parent
        assert address.startswith("tls://127.0.0.1:")
        assert stat.S_IMODE(private.stat().st_mode) == 0o700
        assert until(lambda: is_served(address, trusting(private, private)))
        assert not is_served(address, trusting(private))
        assert not is_served(address, trusting(private, "other"))
        assert not is_served(address.replace("tls:", "tcp:"), None)
        with pytest.raises(ClusterError, match="cannot reach a Dask scheduler at tls:"):
            check_fits("runs", out="keyless.csv", scheduler=address, wait=2)
        Path("go").touch()
        assert job.wait(timeout=240) == 1
    finally:
        with suppress(ProcessLookupError):
            os.killpg(job.pid, signal.SIGKILL)
        job.wait()
    assert [(row.path, row.chains) for row in read_results("results.csv")] == [
        (p, 4) for p in paths
    ]
    assert not private.exists()
    assert set(Path("hosts.log").read_text().splitlines()) == {"127.0.0.1"}
