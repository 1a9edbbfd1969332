"""Gets a report from each test runner that we know, however the sample's command reaches it.

A module's `install` gives bash that runs before the command. It puts probes in the folder $top,
which is outside the workspace, so that no linter or runner comes across them. They write to
$top/out, and a module's `read` adds what they wrote to a `Findings`.
"""

import json
from collections.abc import Mapping
from dataclasses import replace

from ....core.jobs import Job
from ....core.workspaces import Workspace
from . import cargo, ctest, go, jvm, node, python, records, tap
from .base import Evidence, Findings, bash_to_write

_INSTALLERS = (python.install, node.install, go.install, cargo.install, ctest.install)
_READERS = (records.read, tap.read, go.read, cargo.read, ctest.read, jvm.read)
# Only the workspace's files can be brought back. These are put there once the command has ended.
OUTPUTS = ".ifevalcode-outputs/"

_BEFORE = """
top=$(cd "${TMPDIR:-/tmp}" && mktemp -d "$(pwd -P)/.probes-XXXXXX")
mkdir "$top"/{bin,out,site,node_modules}
pwd -P > "$top/workspace"
afterwards=()
"""
_RUN = f"""
PATH=$top/bin:$PATH "$@"
status=$?
for step in "${{afterwards[@]}}"; do "$step"; done
rm -rf {OUTPUTS}
cp -r "$top/out" {OUTPUTS}
exit $status
"""


def with_probes(job: Job, suspicions: Mapping[str, object]) -> Job:
    """Return the job with every runner's probe in place."""
    parts = [_BEFORE, bash_to_write("suspicions.json", json.dumps(suspicions))]
    parts += [install() for install in _INSTALLERS]
    snapshot = (job.workspace or Workspace()).snapshot
    parts.append(jvm.install([*snapshot.paths, *job.files]))
    return replace(
        job,
        command=["bash", "-c", 'eval "$(cat)"', "bash", *job.command],
        stdin="".join([*parts, _RUN]),
        collect=[*job.collect, f"{OUTPUTS}*"],
    )


def read(evidence: Evidence) -> Findings:
    """Gather what each runner wrote. Raises ValueError if that cannot be read."""
    findings = Findings()
    for read_one in _READERS:
        read_one(evidence, findings)
    return findings
