"""An agent's way to its model: any protocol in, and one vetted call out."""

from .connection import ModelConnection
from .service import Bridge

__all__ = ["Bridge", "ModelConnection"]
