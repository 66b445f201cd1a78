"""Draws a second of the noise samplers on one core, beside OpenDP's if that is installed.

Run with `python benchmarks/samplers.py`. Both libraries draw from a cryptographic source. The
standard deviations are printed to show that they sample the same laws.
"""

import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec

import numpy as np

from defense import discrete_gaussian, discrete_laplace

SAMPLERS = {"laplace": discrete_laplace, "gaussian": discrete_gaussian}
SCALES = (0.5, 21.0, 1e6)
OUR_DRAWS = 10_000_000
PEER_DRAWS = 50_000


def measure(draw: Callable[[], Sequence[int] | np.ndarray]) -> tuple[float, float]:
    """Draws for each second of processor time, and their standard deviation."""
    start = time.process_time()
    draws = draw()
    return len(draws) / (time.process_time() - start), float(np.std(draws))


def opendp_sampler(law: str, scale: float) -> Callable[[], Sequence[int]]:
    import opendp.prelude as dp

    dp.enable_features("contrib")
    domain = dp.vector_domain(dp.atom_domain(T=int))
    if law == "laplace":
        mechanism = dp.m.make_laplace(domain, dp.l1_distance(T=int), scale)
    else:
        mechanism = dp.m.make_gaussian(domain, dp.l2_distance(T=int), scale)
    return partial(mechanism, np.zeros(PEER_DRAWS, np.int32))


def main() -> None:
    has_peer = find_spec("opendp") is not None
    header = f"{'law':9}{'scale':>7}{'seeded/s':>14}{'system/s':>14}{'sd':>11}"
    print(header + (f"{'OpenDP/s':>11}{'sd':>11}{'ratio':>7}" if has_peer else ""))
    for law, sampler in SAMPLERS.items():
        for scale in SCALES:
            seeded, _ = measure(partial(sampler, scale, OUR_DRAWS, np.random.default_rng(0)))
            system, spread = measure(partial(sampler, scale, OUR_DRAWS))
            row = f"{law:9}{scale:7g}{seeded:14,.0f}{system:14,.0f}{spread:11.4g}"
            if has_peer:
                peer, spread = measure(opendp_sampler(law, scale))
                row += f"{peer:11,.0f}{spread:11.4g}{system / peer:7,.0f}"
            print(row)
    if not has_peer:
        print("To compare with OpenDP: pip install opendp")


if __name__ == "__main__":
    main()
