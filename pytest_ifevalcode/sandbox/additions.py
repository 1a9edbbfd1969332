"""The job that installs the packages which an answer adds. `Builds` runs it, with the network.

It runs in a copy of the sample's build, which holds none of the answer's files. It is lent no
secret, and runs no code of the packages.
"""

import json
import re
import shlex
from collections import defaultdict

from ..core.errors import Fault, MissingPackage
from ..core.jobs import Additions, Job, Outcome, Toolchain
from ..core.workspaces import Workspace
from .setup_access import SetupAccess
from .toolchains import log_end

UV = Toolchain("uv", conda=("uv ==0.12.21",))
# These runners would notice that a manifest has changed, and try to install with no network.
ALREADY_INSTALLED = {"UV_NO_SYNC": "1", "pnpm_config_verify_deps_before_run": "false"}
_SECONDS = 900

# The packages get a tree of their own, and links to it, since npm, pnpm and Yarn would each
# rebuild a tree that another has made. They find their peers in the project's tree, above theirs.
_NODE = r"""
top=$PWD
add_to() (
    command -v npm > /dev/null || exit 0
    if [ -e .pnp.cjs ]; then
        echo "Yarn's Plug'n'Play is in use: set YARN_NODE_LINKER=node-modules" >&2
        exit 1
    fi
    mkdir -p "./$1/node_modules/"{.added,.bin}
    cd "./$1/node_modules/.added"
    printf %s "$2" > package.json
    folder=$top
    while IFS= read -rd / part; do  # from the root down, as a later setting wins
        folder+=$part/
        [ ! -f "$folder.npmrc" ] || { cat "$folder.npmrc"; echo; }
    done <<< "/$1/" > .npmrc
    while true; do
        npm install --prefix . --ignore-scripts --script-shell=/bin/false --git=/bin/false \
            --legacy-peer-deps --engine-strict=false --no-audit --no-fund --cache "$TMPDIR/npm" \
            --fetch-retry-mintimeout=200 --fetch-retry-maxtimeout=2000
        peers=$(node -e "$add_missing_peers")
        [ -n "$peers" ] || break
    done
    for name in "${@:3}"; do
        rm -rf "../$name"
        mkdir -p "$(dirname "../$name")"
        ln -sr "node_modules/$name" "../$name"
    done
    for program in node_modules/.bin/*; do
        [ ! -e "$program" ] || [ -e "../.bin/${program##*/}" ] || ln -sfr "$program" ../.bin/
    done
)
link_to() {
    place="./$1/node_modules/$2"
    rm -rf "$place"
    mkdir -p "$(dirname "$place")"
    ln -sr "./$3" "$place"
}
"""
# npm, pnpm and Bun would install the peers that a project lacks. This prints those that it adds.
_ADD_MISSING_PEERS = """
const fs = require("fs");
const read = (file) => (fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : {});
const manifest = read("package.json");
const installed = read("node_modules/.package-lock.json").packages || {};
for (const [folder, needs] of Object.entries(installed)) {
    const { resolve } = require("module").createRequire(`${process.cwd()}/${folder}/`);
    for (const [name, versions] of Object.entries(needs.peerDependencies || {})) {
        const isOptional = ((needs.peerDependenciesMeta || {})[name] || {}).optional;
        const isThere = resolve.paths("a-package").some((top) => fs.existsSync(`${top}/${name}`));
        if (isOptional || isThere || name in manifest.dependencies) continue;
        manifest.dependencies[name] = versions;
        console.log(name);
    }
}
fs.writeFileSync("package.json", JSON.stringify(manifest));
"""
# This part comes last, as a wheel may bring a namesake of a program that the script uses.
_PYTHON = r"""
shopt -s nullglob
python=$(command -v python3)
for mark in {.venv,venv,*,.[!.]*,*/.venv,*/venv,.tox/*}/pyvenv.cfg ~/{.venv,venv}/pyvenv.cfg \
    ~/{.cache/pypoetry/virtualenvs,.local/share/{virtualenvs,pdm/venvs}}/*/pyvenv.cfg \
    ~/.local/share/hatch/env/virtual/*/*/*/pyvenv.cfg
do
    if [[ -f $mark && $mark != node_modules/* ]]; then
        python=$(realpath "${mark%/*}")/bin/python
        break
    fi
done
[[ $python != @{base}/* ]] || exit 0  # the sample has no Python of its own
cd "$TMPDIR"
exec @{uv}/bin/uv pip install --python "$python" --break-system-packages --no-config --no-cache \
    --no-build --no-python-downloads --link-mode=copy --color=never \
"""
_NOT_IN_THE_REGISTRY = re.compile(r"No solution found|npm (error|ERR!) code (E404|ETARGET)")
# The registry has the package, or would not say.
_NOT_THE_ANSWERS_FAULT = re.compile(
    r"no\s+usable\s+wheels|no\s+wheels\s+with|could\s+not\s+be\s+queried|Unauthorized|Forbidden"
    r"|404 .*\.tgz"
)
_STALE_YARN_LOCK = "doesn't seem to be present in your lockfile"
# How Vite, Node and jest say that a package is there, but not the file that it exports.
_UNBUILT = r"""resolve entry for package "{0}"|Cannot find \w+ '({0}|\S*/node_modules/{0}/\S+)'"""


def toolchains_to_install(additions: Additions) -> list[Toolchain]:
    return [UV] if additions.python else []


def installing_job(additions: Additions, workspace: Workspace, access: SetupAccess) -> Job:
    withheld = access.withheld_for(python=additions.python, node=additions.node)
    if withheld:  # without it, another registry would be asked
        raise Fault(
            f"cannot install the packages that the edit adds: {withheld[0]} holds a "
            "password, and no secret is lent for that"
        )
    by_folder: dict[str, dict[str, str]] = defaultdict(dict)
    for folder, name, versions in additions.node:
        by_folder[folder][name] = versions
    script = f"add_missing_peers={shlex.quote(_ADD_MISSING_PEERS)}{_NODE}"
    for link in additions.links:  # first, as one may be a peer
        script += shlex.join(["link_to", *link]) + "\n"
    for folder, packages in by_folder.items():
        manifest = json.dumps({"dependencies": packages})
        script += shlex.join(["add_to", folder, manifest, *packages]) + "\n"
    if additions.python:
        indexes = [f"--index={url}" for url in additions.indexes]
        script += _PYTHON + shlex.join([*indexes, "--", *additions.python])
    environment = dict(access.environment)
    for name in ("INDEX_URL", "EXTRA_INDEX_URL"):
        if f"PIP_{name}" in environment:
            environment.setdefault(f"UV_{name}", environment[f"PIP_{name}"])
    return Job(
        ["bash", "-ec", script],
        toolchains_to_install(additions),
        seconds=_SECONDS,
        tool=True,
        environment=environment,
        workspace=workspace,
    )


def fault_of(output: str) -> Fault:
    """Tell a package that does not exist from every other cause of a failed install."""
    lines = [line for line in output.splitlines() if not re.search(r"npm \S+ (\d+ *)?$", line)]
    log = log_end("\n".join(lines))
    if _NOT_IN_THE_REGISTRY.search(output) and not _NOT_THE_ANSWERS_FAULT.search(output):
        cause = "the edit requires a package or a version that the registry does not have"
        return MissingPackage(f"{cause}:\n{log}")
    return Fault(f"cannot install the packages that the edit adds:\n{log}")


def require_usable(additions: Additions, outcome: Outcome) -> None:
    """Raise a `Fault` if a job failed only as the packages were not added as its tools add them."""
    if not outcome.exit_code or not (additions.node or additions.links or additions.neighbours):
        return
    output = (outcome.stdout + outcome.stderr + outcome.report).decode(errors="replace")
    if _STALE_YARN_LOCK in output:
        raise Fault(
            "the edit adds packages, and Yarn runs nothing until its lock file has them. In 'run', "
            "start the programs in node_modules/.bin without Yarn."
        )
    for _, name, _ in additions.links:
        if re.search(_UNBUILT.format(re.escape(name)), output):
            raise Fault(
                f"the edit adds a dependency on the repository's own {name}, which has not been "
                "built. Build it in 'run'."
            )
    for name in additions.neighbours:
        module = name.replace("-", "[._]?")
        if re.search(f"No module named '{module}'", output, re.IGNORECASE):
            raise Fault(
                f"the edit adds a dependency on the repository's own {name}, which is not "
                "installed. Install it in 'setup'."
            )
