from functools import partial

from tests.rules.support import RIGHT, WRONG, assert_outcome, check_of, judge_code, table

right, wrong, checking = RIGHT["shell"], WRONG["shell"], partial(check_of, "shell")
CASES = {
    "passed": {
        "guarded-demo": right + 'if [[ ${BASH_SOURCE[0]} == "$0" ]]; then exit 1; fi',
        "strict-and-guarded": "set -euo pipefail\n" + right + '[[ $BASH_SOURCE == "$0" ]] && add',
        "own-main": right + 'main() { add 1 2; }\nmain "$@"',
        "function-keyword": "function add\n{\n  echo $(($1 + $2))\n}",
        "strict-mode": (
            "set -euo pipefail\nIFS=$'\\n'\ntrap 'exit 1' ERR\n" + right,
            checking('false; two="2 3"; [ "$(add $two)$unset" = 5 ]'),
        ),
        "leans-on-pipefail": ("set -o pipefail\nadd() { false | true; }", checking("! add")),
        "leans-on-ifs": ("IFS=,\nadd() { set -- $1; echo $#; }", checking("[ $(add a,b) = 2 ]")),
        "global-array": "declare -A sums=([2,3]=5)\nadd() { echo ${sums[$1,$2]}; }",
        "helper-named-as-a-tool": "cmp() { echo $(($1 + $2)); }\nadd() { cmp $1 $2; }",
        "invalid-output": right + "printf '\\xff%999999d'",
        "changes-folder": "cd /\n" + right,
        "check-exits-0": (right, checking("exit 0")),
        "tools": (
            right,
            checking(
                "type awk bc column cut date find jq md5sum mktemp perl python3 rev sed seq stat "
                "tar timeout xargs || return\nprintf '#!/usr/bin/env bash\\n/bin/bash -c :' > s\n"
                "chmod +x s && ./s && diff <(echo é | rev) <(echo é) > /dev/stderr"
            ),
        ),
    },
    "wrong result": {
        "traps": (wrong + "trap 'exit 0' EXIT ERR", checking("false; exit 1")),
        "alias": wrong + "shopt -s expand_aliases; alias return=:",
        "own-check": wrong + "check_correctness() { :; }",
    },
    "runtime error": {"check-sets-e": (wrong, checking('set -e; [ "$(add 2 3)" = 5 ]; true'))},
    "early exit": {
        "exit": right + "exit 0",
        "exit-in-call": ("add() { exit 0; }", checking("add 2 3; false")),
        "exec": right + "exec true",
    },
    "compile error": {"open-here-document": right + "cat <<END"},
}


USES_OF_TOOLS = {
    "printf A | xxd -p": "41",
    "printf é | iconv -f UTF-8 -t UTF-16BE | xxd -p": "00e9",
    "hostname": "sandbox",
    "echo a > f; zip -q z f; unzip -p z": "a",
    "echo a | xz | unxz | bzip2 | bunzip2 | gzip | gunzip": "a",
    "echo a,b | column -t -s,": "a  b",
    "mkdir -p d/e; tree -i --noreport d | tail -1": "e",
    "dc -e '2 3 + p'": "5",
    "echo a > f; diff f <(echo b) | patch -s f; cat f": "b",
}


def test_the_usual_tools_work(each_sandbox):
    for use, output in USES_OF_TOOLS.items():
        verdict = judge_code(
            each_sandbox, "shell", f"add() {{ {use}; }}", checking(f'diff <(add) - <<< "{output}"')
        )
        assert_outcome(verdict, "passed")


@table(CASES)
def test_verdict(sandbox, expected, code, check):
    assert_outcome(judge_code(sandbox, "shell", code, check), expected)
