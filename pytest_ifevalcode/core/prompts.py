"""What a benchmark asks of a model, or a verifier of a grader."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Message = dict[str, str]


@dataclass(frozen=True)
class Prompt:
    messages: Sequence[Message]
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """The benchmark's defaults, such as its temperature. The user's settings win."""
