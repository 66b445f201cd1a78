"""Where noise comes from: a seeded generator for simulations, or the operating system."""

import os

import numpy as np


def random_words(count: int, dtype: str, rng: np.random.Generator | None) -> np.ndarray:
    """Uniform unsigned integers, from the system's cryptographic source if `rng` is None."""
    size = count * np.dtype(dtype).itemsize
    return np.frombuffer(os.urandom(size) if rng is None else rng.bytes(size), dtype)
