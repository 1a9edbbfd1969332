"""Runs answer.py on one test's input. What it should give is never in the sandbox.

With no arguments the answer is a program. Otherwise they are the names that its function may
have, each line of stdin is an argument, and the result goes to descriptor 97 as JSON.
"""

import os
import sys
import types

from ....languages.python.drivers.agreement import agreeable

RECURSION_LIMIT = 50_000  # as in LiveCodeBench's runner


def emit(text: str) -> None:
    with open(97, "w", closefd=False) as report:
        report.write(text)


def as_json(value: object) -> object:
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        return value.tolist()
    raise TypeError(f"the result holds a {type(value).__name__}, which no test expects")


def find_function(answer: types.ModuleType, names: list[str]) -> object:
    for name in names:
        if name in vars(answer):
            return vars(answer)[name]
    for name in reversed(names):  # beside the starter's own method, `solve` is a helper
        if hasattr(vars(answer).get("Solution"), name):
            return getattr(answer.Solution(), name)
    return None


def main() -> None:
    names = sys.argv[1:]
    sys.argv = ["answer.py"]
    emit("started\n")
    try:
        with open("answer.py", encoding="utf-8") as file:
            code = compile(file.read(), "answer.py", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        emit(f"invalid {type(error).__name__}: {error}".replace("answer.py, line ", "answer.py:"))
        return
    sys.setrecursionlimit(RECURSION_LIMIT)
    answer = types.ModuleType("answer" if names else "__main__")
    answer.__file__ = os.path.abspath("answer.py")
    sys.modules[answer.__name__] = answer
    if not names:
        exec(code, vars(answer))
        return
    import json  # only here, as it takes as long as Python's start

    arguments = [json.loads(line) for line in sys.stdin.buffer if line.strip()]
    exec(code, vars(answer))
    solve = find_function(answer, names)
    if not callable(solve):
        sys.exit(f"the answer does not define {names[0]}")
    result = solve(*arguments)
    fault = agreeable([result], "=<-")
    if fault:
        emit(f"tampered {fault}")
    else:
        emit("returned " + json.dumps(result, default=as_json))


if __name__ == "__main__":
    main()
