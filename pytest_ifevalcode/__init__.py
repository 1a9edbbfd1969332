"""Tells whether a model writes code that works and follows instructions.

These names are the public API; see docs/python.md. Each is imported when it is first used.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .agents import Agent as Agent
    from .api import Judge as Judge
    from .api import Result as Result
    from .api import Sample as Sample
    from .core.checks import Case as Case
    from .core.checks import Check as Check
    from .core.checks import Verdict as Verdict
    from .core.errors import Fault as Fault
    from .core.errors import InputError as InputError
    from .core.jobs import Job as Job
    from .core.replies import Prompt as Prompt
    from .core.replies import Reply as Reply
    from .core.replies import Request as Request
    from .core.replies import SavedReply as SavedReply
    from .core.scores import Score as Score
    from .languages.extraction import find_code as find_code
    from .rules.findings import Finding as Finding
    from .rules.rule import Answer as Answer
    from .rules.rule import Rule as Rule
    from .samples.benchmark import Benchmark as Benchmark
    from .samples.tests import judge_correctness as judge_correctness

__version__ = "0.1.0"

_MODULES = {
    "Agent": "agents",
    "Judge": "api",
    "Result": "api",
    "Sample": "api",
    "Case": "core.checks",
    "Check": "core.checks",
    "Verdict": "core.checks",
    "Fault": "core.errors",
    "InputError": "core.errors",
    "Job": "core.jobs",
    "Prompt": "core.replies",
    "Reply": "core.replies",
    "Request": "core.replies",
    "SavedReply": "core.replies",
    "Score": "core.scores",
    "find_code": "languages.extraction",
    "Finding": "rules.findings",
    "Answer": "rules.rule",
    "Rule": "rules.rule",
    "Benchmark": "samples.benchmark",
    "judge_correctness": "samples.tests",
}

if not TYPE_CHECKING:  # or a type checker would accept any name
    __all__ = list(_MODULES)

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)
