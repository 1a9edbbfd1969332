"""What the programs of a sample's `tools` can do while bubblewrap installs them."""

import functools
import os
import secrets
import shutil
import socket
import subprocess
import sys
from dataclasses import replace

import pytest

from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.errors import FatalFault
from pytest_ifevalcode.core.jobs import Toolchain
from pytest_ifevalcode.sandbox import host, toolchains
from pytest_ifevalcode.sandbox.file_lists import write_file_list
from pytest_ifevalcode.sandbox.setup_access import CERTIFICATE_VARIABLES, SetupAccess
from pytest_ifevalcode.sandbox.toolchains import BASE, MOUNT, TOOLS, install, toolchain_home
from pytest_ifevalcode.sandbox.tools import tools_toolchain

from .conftest import PLAIN_USER
from .support import long_sleep, running

# It stands in for Python and Node, and notes what it could do at each step.
NOSY = """#!/bin/bash
step=$(grep -ow -m1 -e compileall -e pip -e npm <<< "$*" | head -n 1)
touch {outside}/ran {base}/ran
note=("$step" "$(id -u)" $MADE_UP_KEY $LENT_TOKEN $(ls {mount} | grep -v -e ^base- -e ^tools-))
true < /dev/tcp/127.0.0.1/{registry} && note+=(registry)
true < /dev/tcp/127.0.0.1/{other} && note+=(other)
echo "${{note[@]}}" >> notes
"""


@pytest.fixture
def provide():
    """Install a toolchain beside the real ones, until the test ends, and give its folder."""
    install([BASE], print)
    folders = []

    def provide(toolchain, **settings):
        folders.append(toolchains.toolchain_home() / toolchain.folder)
        host.Bubblewrap(print, Settings.of(**settings).sandbox).provide([toolchain])
        return folders[-1]

    yield provide
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
        folder.with_suffix(".lock").unlink(missing_ok=True)


def scripted(script, **fields):
    return Toolchain(TOOLS, setup=f"{script}\n# {secrets.token_hex()}", **fields)


def test_a_conda_packages_programs_get_no_more_than_a_setup(
    provide, registry, tmp_path, monkeypatch
):
    monkeypatch.setenv("MADE_UP_KEY", "kept")
    monkeypatch.setenv("LENT_TOKEN", "lent")
    name = f"nosy{secrets.token_hex(4)}"
    with socket.create_server(("127.0.0.1", 0)) as other:
        program = NOSY.format(
            outside=tmp_path,
            mount=MOUNT,
            base=f"{MOUNT}/{BASE.folder}",
            registry=registry.server_port,
            other=other.getsockname()[1],
        )
        programs = ["bin/python", "bin/node", f"bin/.{name}-post-link.sh"]
        folder = provide(
            replace(tools_toolchain([name]), pip=("two",), npm=("two",)),
            conda_mirror=registry.add_conda(name, dict.fromkeys(programs, program)),
            setup_env=("LENT_TOKEN",),
            setup_port=(registry.server_port,),
        )

    assert not (tmp_path / "ran").exists()
    assert not (toolchain_home() / BASE.folder / "ran").exists()
    assert (folder / "notes").read_text().splitlines() == [
        "compileall 65534",
        "npm 65534 lent registry",
        "pip 65534 lent registry",
    ]


@pytest.mark.parametrize("is_plain_user", [False, True] if os.geteuid() == 0 else [False])
def test_what_a_program_leaves_behind_does_no_harm(
    provide, request, tmp_path, monkeypatch, is_plain_user
):
    if is_plain_user:
        home = request.getfixturevalue("plain_users_toolchains")
        start = subprocess.Popen.__init__
        start = functools.partialmethod(start, user=PLAIN_USER, group=PLAIN_USER, extra_groups=[])
        monkeypatch.setattr(subprocess.Popen, "__init__", start)
        monkeypatch.setattr(sys, "executable", str(home / BASE.folder / "bin/python"))
        monkeypatch.setattr(os, "geteuid", lambda: PLAIN_USER)
        monkeypatch.setattr(host, "toolchain_home", lambda: home)
        monkeypatch.setattr(toolchains, "toolchain_home", lambda: home)
    outside = tmp_path / "outside"
    outside.write_text("ours")
    outside.chmod(0o666)
    sleep = long_sleep()
    # The wheel's file has the name of a link that leads out.
    script = f"""
        ln -s {outside} link; ln -s {outside} replaced; ln -s {outside} .installed
        mkdir -p bin .staging/${{PWD##*/}}; echo wheel > .staging/${{PWD##*/}}/replaced
        cp /bin/true bin/python; chmod 6777 bin/python
        setsid {sleep} &
    """

    folder = provide(scripted(script, pip=("two",)))

    assert (outside.read_text(), outside.stat().st_mode & 0o777) == ("ours", 0o666)
    assert sorted(os.listdir(folder)) == [".installed", "bin", "link", "replaced"]
    assert (folder / "replaced").read_text() == "wheel\n"
    program = (folder / "bin/python").stat()
    assert (program.st_uid, program.st_mode & 0o7777) == (os.geteuid(), 0o755)
    assert not running(sleep)


def test_a_registrys_password_must_be_lent_and_is_masked(provide, registry, monkeypatch):
    for name in ("PIP_INDEX_URL", "GOPROXY"):  # pip has no use for the second
        monkeypatch.setenv(name, registry.url.replace("//", "//team:made-up@"))
    program = r"'#!/bin/sh\necho $PIP_INDEX_URL; exit 3'"
    script = f"mkdir bin; printf {program} > bin/python; chmod +x bin/python"
    toolchain = scripted(script, pip=("two",))
    with pytest.raises(FatalFault, match="give --ifevalcode-setup-env=PIP_INDEX_URL"):
        provide(toolchain)
    with pytest.raises(FatalFault, match=r"\*\*\*\npython ended with status 3") as raised:
        provide(toolchain, setup_env=("PIP_INDEX_URL",))
    assert "made-up" not in str(raised.value)


def test_it_trusts_the_certificates_that_pip_and_npm_were_given(tmp_path, monkeypatch):
    def pem(kind, text):
        return f"-----BEGIN {kind}-----\n{text}\n-----END {kind}-----"

    for name in ("PIP_CERT", "NODE_EXTRA_CA_CERTS"):
        (tmp_path / name).write_text(pem("CERTIFICATE", name) + pem("PRIVATE KEY", "made up"))
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setenv("GIT_SSL_CAINFO", str(tmp_path / "absent"))
    certificates = SetupAccess(()).certificates
    assert pem("CERTIFICATE", "PIP_CERT") in certificates
    assert pem("CERTIFICATE", "NODE_EXTRA_CA_CERTS") in certificates
    assert "made up" not in certificates


def test_a_company_s_certificate_does_not_replace_the_public_ones(tmp_path, monkeypatch):
    for name in CERTIFICATE_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent"))
    (tmp_path / "own").write_text("-----BEGIN CERTIFICATE-----\nown\n-----END CERTIFICATE-----")
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(tmp_path / "own"))
    certificates = SetupAccess(()).certificates
    assert "\nown\n" in certificates
    assert certificates.count("BEGIN CERTIFICATE") > 50


def test_no_file_is_shared_by_way_of_a_link(tmp_path):
    for name in ("home/ours/lib", "home/theirs/lib"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "large").write_bytes(bytes(200_000))
    write_file_list(tmp_path / "home/theirs")
    (tmp_path / "home/theirs/lib").rename(tmp_path / "elsewhere")
    (tmp_path / "home/theirs/lib").symlink_to(tmp_path / "elsewhere")
    write_file_list(tmp_path / "home/ours")
    assert (tmp_path / "home/ours/lib/large").stat().st_nlink == 1
