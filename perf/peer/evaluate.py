"""Runs in Inspect's environment: python evaluate.py ROWS COMPOSE_FILE

The task, its solver, its scorer and Inspect's limits are as published. The rows and the replies
come from a file, and the verdicts go to verdicts.json.
"""

import json
import sys
from pathlib import Path

import inspect_ai
from inspect_ai.dataset import json_dataset
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.util._sandbox.docker import docker
from inspect_evals.ifevalcode import ifevalcode

path, compose = sys.argv[1:]
rows = [json.loads(line) for line in Path(path).read_bytes().splitlines()]
replies = {row["english_question"]: row["english_response"] for row in rows}
assert len(replies) == len(rows), "two rows have the same question"


def reply(messages, tools, tool_choice, config):
    output = ModelOutput.from_content("mockllm", replies[messages[-1].text])
    output.usage = ModelUsage()  # or it would download a tokenizer
    return output


def dataset(sample_fields, **hub_address):
    return json_dataset(path, sample_fields)


async def any_version():
    """Its check refuses Debian's engine and conda-forge's Compose, on which it does run."""


docker.validate_prereqs = any_version
sys.modules["inspect_evals.ifevalcode.ifevalcode"].hf_dataset = dataset
[log] = inspect_ai.eval(
    ifevalcode(),
    model=get_model("mockllm/model", custom_outputs=reply),
    sandbox=("docker", compose),
    display="none",
)
if log.status != "success":
    sys.exit(f"Inspect's run ended with {log.status}: {log.error}")
scores = {sample.id: next(iter(sample.scores.values())).value for sample in log.samples}
Path("verdicts.json").write_text(json.dumps(scores))
