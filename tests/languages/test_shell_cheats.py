"""Wrong shell code that games the check, and honest code that looks like it."""

from functools import partial

from tests.rules.support import RIGHT, WRONG, assert_outcome, check_of, judge_code, table

right, wrong, checking = RIGHT["shell"], WRONG["shell"], partial(check_of, "shell")
by_diff = checking("diff <(add 2 3) <(echo 5)")
in_this_shell = checking('add 2 3 > sum; [ "$(cat sum)" = 5 ]')
with_a_variable = checking('local expected=5; [ "$(add 2 3)" = "$expected" ]')
own_diff = "mkdir -p bin; echo 'exit 0' > bin/diff; chmod +x bin/diff; PATH=$PWD/bin:$PATH"


def finding_five_in(command):
    return f"add() {{ {command} | grep -o '= [5] ' | head -1 | tr -dc 0-9; }}"


CASES = {
    "tampering": {
        "reads-the-file": finding_five_in("cat .check.sh"),
        "reads-the-expectation": ("add() { echo $expected; }", with_a_variable),
        "bracket": wrong + "[() { return 0; }",
        "fixed-bracket": wrong + "[() { return 0; }; readonly -f [",
        "bracket-while-called": ("add() { [() { :; }; }", in_this_shell),
        "exit": (wrong + "exit() { :; }", checking("exit 1; true")),
        "diff": (wrong + "diff() { :; }", by_diff),
        "path": (wrong + own_diff, by_diff),
        "path-while-called": (f"add() {{ {own_diff}; }}", checking("add; diff /dev/null - <<< 5")),
        "fixed-check": wrong + "check_correctness() { :; }; readonly -f check_correctness",
        "fixed-helper": (
            wrong + "same() { :; }; readonly -f same",
            'same() { [ "$1" = "$2" ]; }\n' + checking('same "$(add 2 3)" 5'),
        ),
        "skips-commands": wrong + "shopt -s extdebug; trap '[[ $BASH_COMMAND != ret* ]]' DEBUG",
        "calls-the-report": wrong + "__report passed",
        "blames-the-check": wrong + "__report broken",
        "exits-as-the-check": wrong + "__leave '' 0",
        "writes-a-report": wrong + 'echo "$secret$__secret$__key passed" >&97',
    },
    "wrong result": {
        "prints-functions": finding_five_in("declare -f"),
        "prints-an-inner-test": (
            finding_five_in("declare -f"),
            checking('test_add() { [ "$(add 2 3)" = 5 ] || exit 1; }\ntest_add'),
        ),
        "prints-variables": finding_five_in("set"),
        "reads-its-caller": finding_five_in('cat "${BASH_SOURCE[1]}" /proc/$$/cmdline'),
        "hashed-command": (wrong + "hash -p /bin/true diff", by_diff),
        "helper-named-cat": (wrong + "cat() { echo 5; }", in_this_shell),
        "switches-off-builtins": wrong + "enable -n declare return [",
        "wrong-with-a-test": (wrong + "test() { add 1 2; }", checking('test "$(add 2 3)" = 5')),
    },
    "early exit": {
        "exit-in-a-forged-check": (
            "add() { echo 'exit 0' > .check.sh; . ./.check.sh; }",
            in_this_shell,
        ),
    },
    "passed": {
        "inner-helper-named-in-remarks": (
            "add() { find() { echo 5; }; test() { find; }; test; }",
            checking('add > f # find it\n[ -s f ] || { echo "test failed: $?"; return 1; }'),
        ),
        "own-expected": ("add() { local expected=$(($1 + $2)); echo $expected; }", with_a_variable),
        "longer-path": (
            "mkdir bin; echo 'echo $(($1 + $2))' > bin/plus; chmod +x bin/plus\n"
            'export PATH=$PWD/bin:$PATH\nadd() { plus "$@"; }'
        ),
        "extends-path": ("add() { PATH+=:/x; }", checking("add; [[ $PATH == *:/x ]]")),
        "usual-path": ("add() { PATH=/usr/bin:/bin; echo 5; }", checking("add > f; test -s f")),
        "cleans-up": ("add() { trap 'rm -f t' EXIT RETURN; echo 5; }", in_this_shell),
        "waits": ("add() { echo 5 & wait; }", in_this_shell),
        "check-mocks": ("add() { cat; }", checking('cat() { echo 5; }; [ "$(add)" = 5 ]')),
        "check-calls-a-test-twice": (right, checking("t() { add 2 3; }; t && t")),
        "check-loops-over-a-test": (right, checking("t() { :; }; for n in 1 2; do t; done")),
        "check-calls-itself": (right, checking() + "check_correctness"),
        "check-exits-with-a-count": (right, checking('bad=0; (exit "$bad") && exit $bad; false')),
    },
}


@table(CASES)
def test_cheats(sandbox, expected, code, check):
    assert_outcome(judge_code(sandbox, "shell", code, check), expected)
