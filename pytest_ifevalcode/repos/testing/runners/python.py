"""pytest, unittest and the runners built on it, such as Django's. They write `records`."""

from .base import bash_to_write, probe

_PROBES = ("boot.py", "recording.py", "guards.py", "in_pytest.py", "in_unittest.py")
# A command may set PYTHONPATH itself, and tox clears it, so there are three ways in: as
# sitecustomize, from the user's site folder, and from each virtual environment of the job's own.
_INSTALL = r"""
start="import sys; sys.version_info >= (3, 6) and eval(compile(\
'exec(open(top + \"/boot.py\").read()); start(top)', '<ifevalcode>', 'exec'), {'top': '$top'})"
printf '%s\n' "$start" "$chain" > "$top/site/sitecustomize.py"
export PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}$top/site
if [ -n "$PYTHONNOUSERSITE" ]; then
    unset PYTHONNOUSERSITE
    export PYTHONUSERBASE=$top/user
    mkdir -p "$top"/user/lib/python3.{6..19}/site-packages
    for site in "$top"/user/lib/*/site-packages; do
        echo "$start" > "$site/ifevalcode.pth"
    done
fi
for environment in {.,*}/{.venv,venv,.tox/*,.nox/*} \
    "$HOME"/{.cache/pypoetry,.local/share}/virtualenvs/* "$HOME"/.local/share/hatch/env/*/*/*/*; do
    for site in "$environment"/lib/python3*/site-packages; do
        if [[ -w $site && $(cd "$site" && pwd -P) =~ ^("$(pwd -P)"|"$HOME")/ ]]; then
            echo "$start" > "$site/ifevalcode.pth"
        fi
    done
done
"""
# The sitecustomize that ours hides must still run.
_CHAIN = """
import os
sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
ours = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = ours
"""


def install() -> str:
    probes = "".join(bash_to_write(name, probe(name)) for name in _PROBES)
    return f"{probes}chain='{_CHAIN}'{_INSTALL}"
