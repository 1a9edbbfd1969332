"""Takes the supervisor's place in bubblewrap, to run one step of installing a sample's `tools`."""

import json
import os
import subprocess
import sys
import tempfile
from typing import IO

from .child import Trouble
from .isolation import NOBODY, filter_system_calls
from .ports import connect_only_to
from .syscalls import no_user_namespaces_program, seccomp_program


def serve(requests: IO[bytes]) -> None:
    """Run the step, and end with its status. As we are process 1, all that it started ends too."""
    step = json.loads(requests.readline())
    if step["ports"]:
        try:
            connect_only_to(step["ports"])
        except Trouble as trouble:
            sys.exit(str(trouble))
    filter_system_calls(seccomp_program(os.uname().machine))
    filter_system_calls(no_user_namespaces_program(os.uname().machine))
    is_root = os.getuid() == 0
    with tempfile.TemporaryFile() as log:
        status = subprocess.call(
            step["command"],
            cwd=step["folder"],
            env=step["environment"],
            stdout=log,
            stderr=log,
            user=NOBODY if is_root else None,
            group=NOBODY if is_root else None,
            extra_groups=[] if is_root else None,
        )
        log.seek(0)
        output = log.read()
    for secret in step["secrets"]:
        output = output.replace(os.fsencode(secret), b"***")
    sys.stdout.buffer.write(output)
    sys.exit(status)
