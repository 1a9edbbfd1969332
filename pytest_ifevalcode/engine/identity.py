"""Hashes of all that could judge a run, a team's own benchmark included."""

from ..core.hashing import digest
from ..core.judge import architecture, source_hash
from ..rules.source_files import hash_source, is_ours
from ..samples.benchmark import Benchmark


def version_hash(benchmark: Benchmark) -> str:
    """Hash the judging code. A remote worker must have the same as its controller."""
    judge = getattr(benchmark, "judge", None)
    if judge is None or is_ours(judge):  # `source_hash` covers ours
        return digest(source_hash())
    return digest(source_hash(), hash_source(judge))


def run_judge_hash(benchmark: Benchmark) -> str:
    """Return what a results file records as its judge. The shards of a run must agree in it."""
    return digest(version_hash(benchmark), architecture())
