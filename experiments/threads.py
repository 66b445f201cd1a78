"""Keep linear algebra to one thread, so that `jobs` alone decides how many cores are busy.

Our matrices are small. With spinning threads in every worker, a sweep takes twice as long.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager

_VARIABLES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Applies to libraries loaded and processes started inside. The user's own settings stand."""
    unset = [name for name in _VARIABLES if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, "1"))
    try:
        yield
    finally:
        for name in unset:
            del os.environ[name]
