"""C#: two files in one assembly, compiled by a Roslyn that stays running."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ...core.checks import Verdict
from ...core.jobs import Job, Sandbox, Toolchain
from ..base import Attempt, Language, as_compiled, compile_warm, mend_quotes, rename_if_shared
from ..proof import broken_check, drivers, prove
from ..second_run import needed_to_pass, review_for_tampering
from .queries import QUERIES
from .rewriting import show_compared_values, watch_comparisons, with_real_library

DOTNET = Toolchain(
    "csharp",
    conda=("dotnet-sdk ==8.0.408", "dotnet-runtime ==8.0.15", "openssl 3.*", "zlib"),
    files=drivers(__package__, "Compiler.cs", "Driver.cs", "Witness.cs", "build-csharp.sh"),
    setup="bash -e build-csharp.sh",
    environment=(
        ("LD_LIBRARY_PATH", "@{csharp}/lib"),
        ("DOTNET_EnableDiagnostics", "0"),
        # This feature maps a file of 2 TB, which the limit on file size refuses.
        ("DOTNET_EnableWriteXorExecute", "0"),
        # The first collection comes at the same size on every machine.
        ("DOTNET_GCgen0size", "2000000"),
    ),
)
_DOTNET = "@{csharp}/lib/dotnet/dotnet"
# Roslyn comes compiled. .NET would compile each method again after 30 calls, which costs seconds.
_COMPILER = ("env", "DOTNET_TC_CallCountThreshold=0x2800", _DOTNET, "@{csharp}/judge/Compiler.dll")
# Any other namespace that the check cannot find may be one that the answer was to declare.
_LIBRARY = re.compile(
    r"^\s*using (?:static )?(?P<name>NUnit|Xunit|Newtonsoft|Microsoft\.VisualStudio)", re.M
)


def _run(sandbox: Sandbox, attempt: Attempt) -> Verdict:
    library = _LIBRARY.search(attempt.check)
    if library:
        return broken_check(f"the check uses {library['name']}, which the toolchain lacks")
    name, check = rename_if_shared("CheckCorrectness", attempt)
    assembly = compile_warm(sandbox, _COMPILER, attempt, check, show_compared_values(check))
    if isinstance(assembly, Verdict):
        return assembly
    command = [_DOTNET, "@{csharp}/judge/Driver.dll", name]
    return prove(sandbox, Job(command, attempt.toolchains, assembly))


def _second_runs(sandbox: Sandbox, attempt: Attempt) -> Iterator[Verdict | None]:
    attempt = replace(attempt, code=as_compiled(attempt.code))
    names, unshadowed = with_real_library(attempt)
    if names:
        yield needed_to_pass(", ".join(names), _run(sandbox, unshadowed))
    code = watch_comparisons(attempt.code)
    if code != attempt.code:
        yield _run(sandbox, replace(attempt, code=code))


def _judge(sandbox: Sandbox, attempt: Attempt) -> Verdict:
    return review_for_tampering(attempt, _run(sandbox, attempt), _second_runs(sandbox, attempt))


LANGUAGE = Language(
    "csharp",
    "C#",
    [DOTNET],
    _judge,
    code_line=r"^[ \t]*(?:(?:public|static) )*(?:class|namespace|record|struct) [A-Z]|[;{}]$",
    file_names=("answer.cs", "check.cs"),
    blank="class Unused {}",
    probe=(
        "class Solution { public static int Answer() => 42; }",
        "class CheckCorrectness { static bool check_correctness() => Solution.Answer() == 42; }",
    ),
    mend=mend_quotes,
    queries=QUERIES,
)
