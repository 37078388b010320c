import numpy as np
import pytest

from bench.predict import speed
from mixwell._base.errors import InputError
from mixwell._cli import main
from mixwell.predict import predict
from mixwell.predict._budget import limited_to
from mixwell.predict._density import read_density
from mixwell.predict._probes import survey
from mixwell.predict._syntax import parse

EASY = "parameters { real a; } model { a ~ normal(0, 1); }"


def ignore(done, total):
    pass


def cost_of_reading(statements):
    text = f"transformed data {{ {statements} }} {EASY}"
    with limited_to(100, ignore) as budget:
        read_density(parse(text), "m.stan", {}, None)
    return budget.spent


@pytest.mark.parametrize("name", speed.ENDLESS)
def test_work_without_end_stops_and_names_the_option(tmp_path, name):
    (tmp_path / "m.stan").write_text(speed.ENDLESS[name])
    guess = predict(tmp_path / "m.stan", budget=0.03)
    assert not guess.understood
    assert "no prediction\n  the work is over the budget of about 0.03 seconds" in str(guess)
    assert "--budget" in guess.unlike_corpus[0]


@pytest.mark.parametrize("name", ["sum", "max", "prod", "log_sum_exp", "sd", "dot_self"])
def test_a_reduction_is_charged_for_each_element_that_it_reads(name):
    declared = "vector[200000] v = ones_vector(200000);"
    assert cost_of_reading(f"{declared} real s = {name}(v);") > cost_of_reading(declared) + 200_000


def test_a_size_costs_the_same_however_large():
    def cost(n):
        declared = f"matrix[{n}, 9] m;"
        return cost_of_reading(f"{declared} int n = rows(m);") - cost_of_reading(declared)

    assert cost(10_000) == cost(10)


def test_the_option_raises_the_budget(tmp_path, capsys):
    (tmp_path / "m.stan").write_text(EASY)
    for budget, answer in [("0.01", "no prediction"), ("2", "probability of converging")]:
        assert main(["predict", str(tmp_path / "m.stan"), "--budget", budget]) == 0
        assert answer in capsys.readouterr().out


@pytest.mark.parametrize("budget", [0, -1, np.nan, "10"])
def test_a_bad_budget_is_named(budget):
    with pytest.raises(InputError, match="budget is"):
        predict("m.stan", budget=budget)


def test_progress_rises_as_the_probes_go_on():
    shown = []
    with limited_to(1000, lambda done, total: shown.append(done / total)):
        survey(read_density(parse(EASY), "m.stan", {}, None), 1)
    assert shown == sorted(shown)
    assert 0.2 < shown[-1] <= 1
