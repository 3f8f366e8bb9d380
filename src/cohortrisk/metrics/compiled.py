"""The decorator for Numba kernels, and where their machine code is kept."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs


@cache
def _cache_folder() -> str:
    """A folder of the user's own, named for the kernels' source; empty if none can be written.

    Numba does not notice a change to a kernel that another file's kernel calls, hence the name.
    """
    sources = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    digest = hashlib.sha256(b"".join(source for source in sources if b"@kernel" in source)).hexdigest()
    parent = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir(), "cohortrisk")
    with suppress(OSError):
        parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return str(parent / f"kernels-{digest[:16]}") if os.access(parent, os.W_OK) else ""


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, as `@kernel`. Kernels start no threads, and release the lock for ours."""
    config: Any = numba.config
    folder, previous = _cache_folder(), config.CACHE_DIR
    config.CACHE_DIR = folder
    try:
        return numba.njit(function, cache=bool(folder), nogil=True, error_model="numpy")
    finally:
        config.CACHE_DIR = previous


@kernel
def backwards(size: int) -> np.ndarray:
    """Like a reversed `range`, inside which LLVM would not vectorise a kernel's inner loops."""
    rows = np.empty(size, dtype=np.int32)
    for step in range(size):
        rows[step] = size - 1 - step
    return rows


@kernel
def aligned_zeros(shape: tuple[int, ...]) -> np.ndarray:
    """Starting on a cache line. Numba aligns to half of one, which slows the widest vectors by a third."""
    size = 1
    for length in shape:
        size *= length
    spare = np.zeros(size + 8)
    start = (8 - np.int64(spare.ctypes.data // 8 % 8)) % 8
    return spare[start : start + size].reshape(shape)
