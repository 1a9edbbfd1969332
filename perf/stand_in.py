"""Preloaded on a Dask worker, so that one machine can play hundreds of agents for perf.cluster.

An agent's job starts no process, but makes an agent's calls. Other jobs are real, one at a time.
"""

import json
import threading

from pytest_ifevalcode.config.settings import SandboxSettings
from pytest_ifevalcode.core.jobs import Job, Outcome
from pytest_ifevalcode.sandbox.cluster import worker
from pytest_ifevalcode.sandbox.runner import Runner
from tests.agents.tiny_agent import TOOLS

OUTPUT_BYTES = 100_000
_real = Runner(SandboxSettings())
_outcomes: dict[str, Outcome] = {}
_one_at_a_time = threading.Lock()


class StandIn(Runner):
    def run(self, job: Job) -> Outcome:
        if job.service is None:
            with _one_at_a_time:
                if repr(job) not in _outcomes:
                    _outcomes[repr(job)] = _real.run(job)
                return _outcomes[repr(job)]
        messages = [{"role": "user", "content": job.stdin}]
        while True:
            body = json.dumps({"model": "any", "messages": messages, "tools": TOOLS}).encode()
            response = job.service.answer("POST", "/v1/chat/completions", body, {})
            if response is None:
                return Outcome(1)
            answer = json.loads(response.body)["choices"][0]["message"]
            if not answer.get("tool_calls"):
                return Outcome(0, changes={"calc/__init__.py": b"double = lambda x: 2 * x\n"})
            (call,) = answer["tool_calls"]
            output = "a line of output\n".ljust(50) * (OUTPUT_BYTES // 50)
            messages += [answer, {"role": "tool", "tool_call_id": call["id"], "content": output}]


def dask_setup(dask_worker: object) -> None:
    worker.Runner = StandIn
