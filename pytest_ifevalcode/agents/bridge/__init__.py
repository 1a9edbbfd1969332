"""An agent's way to its model: any of four protocols in, and one vetted call out."""

from .line import ModelConnection
from .service import Bridge

__all__ = ["Bridge", "ModelConnection"]
