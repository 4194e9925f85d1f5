"""Short, steady names for values."""

import hashlib

import numpy as np


def digest(*parts: object) -> str:
    """A short name for whatever a cache was computed from."""
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return hashed.hexdigest()[:16]
