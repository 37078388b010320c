"""Stan's standalone generated quantities, beside the fit that they were made from."""

import gzip

import numpy as np
import pytest

import mixwell
from support.reading import DATA, refusal, whole_chain, written


@pytest.fixture
def files(tmp_path):
    """fit_1, fit_2, gq_1 and gq_2. The same program wrote `log_lik` to all four."""
    packed = sorted((DATA / "stan/generated").iterdir())
    return [written(tmp_path / path.stem, gzip.decompress(path.read_bytes())) for path in packed]


def drop_last_rows(path, count):
    body, mark, timing = path.read_text().partition("# \n#  Elapsed")
    path.write_text("".join(body.splitlines(keepends=True)[:-count]) + mark + timing)


@pytest.mark.parametrize("memory", [None, "2kB"])
@pytest.mark.parametrize("order", [[0, 1, 2, 3], [3, 0, 2, 1]])
def test_each_row_joins_its_own_draw(files, order, memory):
    draws = mixwell.read([files[index] for index in order], memory=memory)
    assert draws.shape[:2] == (2, 20)
    # They were computed from draws that had been rounded to 8 digits.
    np.testing.assert_allclose(draws["gq/log_lik"], draws["log_lik"], rtol=1e-6)


def test_new_names_are_kept_with_their_indices(files):
    for path in files[2:]:
        path.write_text(path.read_text().replace("\nlog_lik\n", "\ny_rep.1.2\n"))
    assert mixwell.read(files).names[-1] == "y_rep[1,2]"


def test_rows_beyond_the_shortest_chain_are_joined_too(files):
    for path in files[1::2]:
        drop_last_rows(path, 5)
    values = whole_chain(mixwell.read(files).select(["log_lik", "gq"]), 0)
    assert len(values) == 20
    np.testing.assert_allclose(values[:, 0], values[:, 1], rtol=1e-6)


def test_files_for_only_some_chains_are_left_out_with_a_note(files):
    draws = mixwell.read(files[:3])
    assert "gq/log_lik" not in draws
    assert "gq_1.csv were left out" in draws.provenance.notes[0]


def test_refusals(files):
    assert "with the chains of its fit" in refusal(files[2:]).cause
    drop_last_rows(files[3], 1)
    assert "69 rows of generated quantities" in refusal(files).cause
