"""Whether arviz-stats' and CmdStan's `diagnose` complain of a fit."""

import json
import subprocess
import warnings

import numpy as np

from bench.detection.real import runs
from bench.detection.real.fits import Fit
from bench.predict.cmdstan import home
from mixwell import Draws

_ARVIZ_NAMES = {"divergent": "diverging", "energy": "energy"}


def alarms(fit: Fit, draws: Draws) -> dict[str, bool | None]:
    """Ask each peer once, and keep its answer beside the fit."""
    kept = fit.folder / "peers.json"
    if not kept.exists():
        kept.write_text(json.dumps({"arviz-stats": _arviz(fit, draws), "CmdStan": _cmdstan(fit)}))
    return json.loads(kept.read_text())


def _arviz(fit: Fit, draws: Draws) -> bool:
    from arviz_base import from_dict
    from arviz_stats import diagnose

    stats = {
        theirs: draws.stats[ours] for ours, theirs in _ARVIZ_NAMES.items() if ours in draws.stats
    }
    if "tree_depth" in draws.stats:
        stats["reached_max_treedepth"] = draws.stats["tree_depth"] >= fit.plan.max_depth
    # ArviZ's converter for CmdStan leaves lp__ out of the posterior.
    groups = {"posterior": {"x": draws.to_numpy()[..., np.array(draws.names) != "lp__"]}}
    with warnings.catch_warnings(action="ignore"):
        tree = from_dict(groups | ({"sample_stats": stats} if stats else {}))
        return bool(diagnose(tree, show_diagnostics=False))


def _cmdstan(fit: Fit) -> bool | None:
    if not (files := runs.chain_files(fit.folder)):
        return None
    command = [home() / "bin" / "diagnose", *files]
    return "no problems detected" not in subprocess.check_output(command, text=True)
