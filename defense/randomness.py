"""Where noise comes from: a seeded generator for simulations, or the operating system."""

import os

import numpy as np


class SystemGenerator(np.random.Generator):
    """The generator of an unseeded release. Its `bytes` are the system's cryptographic bytes.

    This package's samplers use nothing else. NumPy's other methods, such as `integers` and
    `laplace`, still run on the bit generator, which is not cryptographic however it is seeded.
    """

    def bytes(self, length: int) -> bytes:
        return os.urandom(length)


def is_seeded(rng: np.random.Generator | None) -> bool:
    """Whether noise drawn with `rng` could be repeated by someone who knew its state."""
    return rng is not None and not isinstance(rng, SystemGenerator)


def random_words(count: int, dtype: str, rng: np.random.Generator | None) -> np.ndarray:
    """Uniform unsigned integers, from the system's cryptographic source if `rng` is None."""
    size = count * np.dtype(dtype).itemsize
    return np.frombuffer(os.urandom(size) if rng is None else rng.bytes(size), dtype)


def random_fractions(count: int, rng: np.random.Generator | None) -> np.ndarray:
    """Uniform multiples of 2^-53 from 0 to just below 1."""
    return (random_words(count, "<u8", rng) >> np.uint64(11)) * 2.0**-53
