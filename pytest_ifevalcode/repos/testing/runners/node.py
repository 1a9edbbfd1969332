"""Installs the probes that report the results of Node's test runners.

`records.py` reads those of node:test, jest, vitest and mocha, and `tap.py` ava's, tap's and tape's.
"""

from .base import bash_to_write, probe, shim

_PROBES = (
    "boot.cjs",
    "recording.cjs",
    "guards.cjs",
    "in_node_test.cjs",
    "in_jest.cjs",
    "jest_setup.cjs",
    "in_vitest.cjs",
    "in_mocha.cjs",
    "in_tap.cjs",
)


def install() -> str:
    """Return the bash that installs the probes.

    In a folder named node_modules, no runner transforms a probe or measures its coverage.
    """
    probes = "".join(bash_to_write(f"node_modules/{name}", probe(name)) for name in _PROBES)
    return (
        f"{probes}{shim('node')}"
        'export NODE_OPTIONS="$NODE_OPTIONS --require \\"$top/node_modules/boot.cjs\\""\n'
    )
