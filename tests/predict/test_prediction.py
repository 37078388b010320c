import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mixwell._base.errors import InputError, ReadError
from mixwell._cli import main
from mixwell.predict import predict

PROGRAMS = Path(__file__).parent / "programs"
HELD_OUT = Path(__file__).parents[2] / "bench" / "predict" / "held_out"
CENTRED, SCHOOLS = HELD_OUT / "schools_centred.stan", HELD_OUT / "schools.json"
LINE = """data { int N; vector[N] x; vector[N] y; }
parameters {
  real a;
  real b;
  real<lower=0> s;
}
model {
  a ~ normal(0, 5);
  b ~ normal(0, 5);
  s ~ normal(0, 2);
  y ~ normal(a + b * x, s);
}
"""


def line_data(n):
    x, noise = np.random.default_rng(1).normal(size=(2, n))
    return {"N": n, "x": x, "y": 1 + x + noise}


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def test_the_two_forms_of_eight_schools_differ_by_thirty_points():
    centred = predict(CENTRED, data=SCHOOLS)
    noncentred = predict(HELD_OUT / "schools_noncentred.stan", data=SCHOOLS)
    assert centred.probability_converged < noncentred.probability_converged - 0.3
    first = centred.blame[0]
    assert (first.line, first.source, first.cause) == (14, "theta ~ normal(mu, tau);", "funnel")
    assert "non-centred" in first.cure


def test_a_plain_regression_looks_safe_and_no_line_is_blamed(write):
    plain = predict(write("m.stan", LINE), data=line_data(50))
    assert plain.probability_converged > 0.9
    assert plain.unlike_corpus == ()
    assert "line" not in str(plain).replace(plain.program, "")


@pytest.mark.parametrize("name", ["censored", "infinite_bound"])
def test_a_program_that_cmdstan_samples_without_trouble_is_expected_to_converge(name):
    guess = predict(PROGRAMS / f"{name}.stan", data=PROGRAMS / f"{name}.json")
    assert guess.probability_converged > 0.5


def test_the_command_prints_json_whose_parts_add_up(capsys):
    assert main(["predict", str(CENTRED), "--data", str(SCHOOLS), "--format", "json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["schema"] == 1
    risk = 1 - result["probability_converged"]
    assert sum(result["contributions"].values()) == pytest.approx(risk)
    amounts = [blame["contribution"] for blame in result["blame"]]
    assert len(amounts) == 3
    assert amounts == sorted(amounts, reverse=True)


def test_the_command_shows_source_without_letting_it_steer_the_terminal(write, capsys):
    path = write("m.stan", CENTRED.read_text().replace(";", "; // \x1b[2J"))
    assert main(["predict", str(path), "--data", str(SCHOOLS)]) == 0
    out = capsys.readouterr().out
    assert r"theta ~ normal(mu, tau); // \x1b[2J" in out
    assert "\x1b" not in out


def test_a_line_that_is_not_understood_is_named_and_no_figure_is_shown(write):
    result = predict(
        write("m.stan", LINE.replace("b ~ normal", "b ~ von_mises")), data=line_data(9)
    )
    assert not result.understood
    assert 0.4 < result.probability_converged < 0.8
    assert "no prediction\n  line 9 was not understood: `von_mises_lpdf`" in str(result)
    assert "%" not in str(result)


@pytest.mark.slow
def test_a_model_far_larger_than_any_in_training_says_so(write):
    result = predict(write("m.stan", "parameters { vector[400] z; } model { z ~ std_normal(); }"))
    assert "400 parameters" in result.unlike_corpus[0]
    assert result.probability_converged > 0.5


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: (text + "// größe").encode("latin-1"),
    ],
)
def test_files_as_editors_save_them_give_the_same_answer(write, save):
    clean = predict(CENTRED, data=json.loads(SCHOOLS.read_text()))
    data = write("d.json", SCHOOLS.read_text().encode("utf-8-sig"))
    saved = predict(write("m.stan", save(CENTRED.read_text())), data=data)
    assert replace(saved, program=clean.program) == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"N": 1, "x": [1]}', r"`y` is missing; line 1 of .*m\.stan declares it"),
        ('{"N": 2, "x": [1, 2], "y": [1]}', r"`y` has sizes \[1\], but .* declares \[2\]"),
        ('{"N": [1], "x": [1], "y": [1]}', r"`N` has sizes \[1\], but .* declares \[\]"),
        ('{"N": 2, "x": [1, [2]], "y": [1, 2]}', "`x` is neither a number nor a rectangular"),
        ('{"N": 1, "x": ["NA"], "y": [1]}', "`x` is neither"),
        ('{"N": 1, "x": {"a": 1}, "y": [1]}', "`x` is neither"),
        ('{"N": 1, "x": [null], "y": [1]}', "`x` holds null"),
        ('{"N": null, "x": [1], "y": [1]}', "`N` holds null"),
        ('{"N": 1,\n}', "line [12]: not JSON"),
        ('{"N": NaN, "x": [1], "y": [1]}', "`N` is declared int"),
        ('{"N": 1.5, "x": [1], "y": [1]}', "`N` is declared int"),
        ("N <- 1", "R dump"),
        ("[1]", "expected a JSON object"),
        pytest.param("[" * 100_000, "nested too deeply|not JSON", id="deep"),
        pytest.param("{}".encode("utf-16"), "UTF-16", id="utf-16"),
    ],
)
def test_bad_data_names_its_file_and_the_cause(write, content, message):
    with pytest.raises(ReadError, match=rf"d\.json.*({message})"):
        predict(write("m.stan", LINE), data=write("d.json", content))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LINE, r"line 1: `N` is data, but no data was given \(--data\)"),
        ("parameters { real a; }\nmodel { a ~ normal(b, 1); }", "line 2: `b` is not declared"),
        ("", "no parameters"),
        pytest.param(" " * 200_001, "limit of 200,000", id="long"),
    ],
)
def test_an_unusable_program_exits_with_2_and_the_cause(write, capsys, content, message):
    path = write("m.stan", content)
    with pytest.raises(ReadError, match=message):
        predict(path)
    assert main(["predict", str(path)]) == 2
    assert "m.stan" in capsys.readouterr().err


def test_bad_calls_name_the_argument(tmp_path):
    with pytest.raises(InputError, match="pass the path of its file"):
        predict(LINE)
    with pytest.raises(InputError, match="data is a list"):
        predict(CENTRED, data=[1])
    with pytest.raises(ReadError, match=r"absent\.stan: cannot read"):
        predict(tmp_path / "absent.stan")


WORDS = (PROGRAMS / "flow.stan").read_text().split(" ")
DATA = json.loads((PROGRAMS / "cmdstan.json").read_text())["data"]


@pytest.mark.slow
@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, len(WORDS) - 1), st.sampled_from(["", *WORDS]))
def test_a_damaged_program_gives_a_probability_or_a_read_error(tmp_path_factory, index, word):
    path = tmp_path_factory.getbasetemp() / "damaged.stan"
    path.write_text(" ".join([*WORDS[:index], word, *WORDS[index + 1 :]]))
    try:
        result = predict(path, data=DATA)
    except ReadError:
        return
    assert 0 <= json.loads(result.to_json())["probability_converged"] <= 1


@pytest.mark.slow
def test_prediction_stands_apart_and_needs_no_learning_library():
    script = (
        "import sys, mixwell\n"
        "assert not {'lark', 'mixwell.predict'} & set(sys.modules)\n"
        "from mixwell.predict import predict\n"
        "predict(sys.argv[1], data=sys.argv[2])\n"
        "assert not {'sklearn', 'bench'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, CENTRED, SCHOOLS], check=True)
