"""Moved to tree.py."""

from .tree import Queries as Queries
from .tree import kinds as kinds
