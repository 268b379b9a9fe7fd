"""Times standoff beside its peers, and checks that the answers agree."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

Work = dict[str, Callable[[], Any]]

ROUNDS = 25
# A peer that takes this long is run once.
SLOW_SECONDS = 0.25


def compare(name: str, count: int, work: Work, tolerance: float, least_share: float = 0.999) -> None:
    """Runs each in turn several times, and prints the best times."""
    best, answers = dict.fromkeys(work, np.inf), {}
    for turn in range(ROUNDS):
        for who, run in work.items():
            if turn == 0 or best[who] < SLOW_SECONDS:
                start = time.process_time()
                answers[who] = np.ravel(run())
                best[who] = min(best[who], time.process_time() - start)
    row = [f"{name}: standoff {count / best['standoff'] / 1e6:.3f} million a second"]
    for peer in list(work)[1:]:
        agree = np.isclose(answers[peer], answers["standoff"], rtol=0, atol=tolerance).mean()
        assert agree > least_share, f"{peer} agrees on only {agree:.2%} of {name}"
        row.append(f"{best[peer] / best['standoff']:.2f} x {peer}")
    print(", ".join(row), flush=True)
