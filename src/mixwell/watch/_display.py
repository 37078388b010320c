"""The live table."""

import datetime
import math
import textwrap
from collections.abc import Sequence

from mixwell._base import text
from mixwell.watch._status import Chain, Status

_SHOWN_CHAINS = 8
_LEAST_REPORT_LINES = 6


def screen(status: Status, width: int, height: int) -> str:
    """Lay out the state, the chains and the latest verdict."""
    clock = datetime.timedelta(seconds=round(status.elapsed))
    lines = textwrap.wrap(f"[{clock}] {status.state.upper()}: {status.reason}", width)
    check = status.check
    if check is not None and 0 < check.draws_needed < math.inf:
        more = text.counted(int(check.draws_needed), "more draw")
        lines.append(f"That takes about {more} per chain.")
    if status.chains:
        lines += ["", *_chain_table(status.chains, width)]
    if check is not None:
        room = max(height - len(lines) - 1, _LEAST_REPORT_LINES)
        lines += ["", check.report.to_text(width, room)]
    return "\n".join(lines)


def _chain_table(chains: Sequence[Chain], width: int) -> list[str]:
    is_cut = len(chains) > _SHOWN_CHAINS
    shown = sorted(chains, key=lambda chain: chain.draws)[:_SHOWN_CHAINS] if is_cut else chains
    rows = [
        [
            text.shorten(chain.path, max(width - 52, 16)),
            chain.phase,
            f"{chain.warmup:,}" if chain.warmup else "-",
            f"{chain.draws:,}" + (f" of {chain.planned:,}" if chain.planned else ""),
            str(chain.restarts or "-"),
        ]
        for chain in shown
    ]
    lines = text.table(["file", "phase", "warm-up", "draws", "restarts"], rows).splitlines()
    return [*lines, f"(the shortest {len(shown)} of {len(chains):,} chains)"] if is_cut else lines
