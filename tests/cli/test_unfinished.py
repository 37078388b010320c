"""Checking a run that was stopped on purpose."""

from support.command import EXAMPLES, run


def test_a_stopped_run_passes_with_a_warning_only_when_that_is_allowed(tmp_path):
    for cut, path in enumerate(sorted((EXAMPLES / "eight_schools").iterdir()), 1):
        (tmp_path / path.name).write_bytes(path.read_bytes()[: -1000 * cut])
    assert run("check", tmp_path).status == 1
    outcome = run("check", tmp_path, "--allow-unfinished", "--format", "json")
    assert outcome.status == 0
    assert {"incomplete", "unequal_chains"} <= {f["code"] for f in outcome.json()["findings"]}
