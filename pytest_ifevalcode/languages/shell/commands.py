"""What shell commands do with their words: run another command, or assign a variable."""

import re
from collections.abc import Iterator

from ..reading.tree import Node, Tree, kinds

# Commands that run another, and their options that take a value.
_RUNNERS = {
    "time": "",
    "command": "",
    "builtin": "",
    "exec": "a",
    "nohup": "",
    "env": "uC",
    "sudo": "ugC",
    "xargs": "IndPLEsa",
}
# Commands that assign their operands, and their options that take a value that is no name.
_READERS = {"read": "dinNptu", "mapfile": "dnOsuCc", "readarray": "dnOsuCc"}
_ASSIGNING = kinds("= += -= *= /= %= <<= >>= &= |= ^= ++ --")
_NAME = re.compile(r"[A-Za-z_]\w*")


def word(node: Node) -> str:
    """Without quotes. A word that runs a command is not known before it is run."""
    if any(each.type.endswith("substitution") for each in node.walk(kinds("command"))):
        return "?" + word(node.children[-1]) if node.children[1:] else "?"
    return re.sub(r"""["'\\]""", "", node.text)


def commands_run(command: Node) -> Iterator[str]:
    """Both `sudo` and `/bin/rm` for `sudo /bin/rm x`."""
    words = iter(_words(command))
    first = next(words, None)
    while first:
        yield word(first)
        name = word(first).rpartition("/")[2]
        if name not in _RUNNERS or (name == "command" and _only_looks_up(command)):
            return
        operands = _operands(words, _RUNNERS[name])
        first = next((each for each in operands if "=" not in word(each)), None)


def bound_words(tree: Tree) -> Iterator[tuple[Node, Node]]:
    """Names that are bound other than by `name=value` and `for`, each with its binder."""
    for command in tree.find("declaration_command"):
        if not options(command) & set("fFp"):
            yield from ((name, command) for name in command.having("variable_name"))
    for command in tree.find("command"):
        words = _words(command)
        name, operands = word(words[0]) if words else "", []
        if name in _READERS:
            operands = list(_operands(iter(words[1:]), _READERS[name]))
        elif name == "printf" and [word(each) for each in words[1:2]] == ["-v"]:
            operands = words[2:3]
        yield from ((each, command) for each in operands if _is_name(each))
    for node in tree.find("binary_expression", "postfix_expression", "unary_expression"):
        is_test = node.parent.type == "test_command"
        if _ASSIGNING.intersection(node.tokens) and not is_test:
            yield from ((each, node) for each in node.children[:1] if _is_name(each))


def options(declaration: Node) -> set[str]:
    """The letters in `declare -rg`."""
    return {c for each in declaration.having("word") if each.text[0] == "-" for c in each.text[1:]}


def _is_name(node: Node) -> bool:
    return node.type in ("word", "variable_name") and bool(_NAME.fullmatch(node.text))


def _words(command: Node) -> list[Node]:
    return [each for each in command.children if each.role in ("name", "argument")]


def _only_looks_up(command: Node) -> bool:
    return any(word(each) in ("-v", "-V") for each in _words(command)[1:2])


def _operands(words: Iterator[Node], valued: str) -> Iterator[Node]:
    for each in words:
        text = word(each)
        if not text.startswith("-"):
            yield each
        elif text[-1] in valued and not set(text[1:-1]) & set(valued):
            next(words, None)
