"""NumPy, imported at its first use. It is slow to import, and only a comparison needs it."""

import importlib
from typing import TYPE_CHECKING

__all__ = ["np"]


class _LateNumpy:
    def __getattr__(self, name: str) -> object:
        return getattr(importlib.import_module("numpy"), name)


if TYPE_CHECKING:
    import numpy as np
else:
    np = _LateNumpy()
