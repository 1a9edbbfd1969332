"""Finds the guidance that a sample is given, and tells which of it reached the model."""

from .choosing import GuidanceChooser, describe_options, given_options
from .guides import top_guide_with_imports
from .reach import with_guidance_noted

__all__ = [
    "GuidanceChooser",
    "describe_options",
    "given_options",
    "top_guide_with_imports",
    "with_guidance_noted",
]
