"""Reads a shell script for the commands that are written in it."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ...languages.syntax import Node, parse, text
from .launching import DEEPEST, SHELLS, Words, launch_chain, script_of
from .writes import written_by, written_in_code

_WRITING = (">", ">>", "&>", "&>>", ">|")
_DECLARATIONS = ("declaration_command", "unset_command")


@dataclass(frozen=True)
class ShellCommand:
    """One simple command of a script."""

    chain: Sequence[Words]
    """Its words, then those of what it runs: `sudo rm x`, then `rm x`."""
    outputs: Sequence[str] = ()
    """The files that its output is sent to."""
    input: str = ""
    """Its here-document."""
    piped: bool = False
    """True if it reads the output of the command before it."""
    needs: Sequence[str] = ()
    """The commands before it that must succeed for it to run, as `a` must in `a && b`."""

    def __str__(self) -> str:
        return shlex.join(self.words)

    @property
    def words(self) -> Words:
        return self.chain[0]

    @property
    def program(self) -> str:
        return self.words[0]

    @property
    def innermost(self) -> Words:
        """The words of the command that does the work in the end."""
        return self.chain[-1]

    @property
    def script(self) -> str:
        """The script that it hands to a shell, if any."""
        script = script_of(self.innermost)
        if script is None and self.innermost[0] in SHELLS:
            return self.input
        return script or ""

    @property
    def edits(self) -> list[str]:
        """The files that it names as it writes or deletes them. A program may write others."""
        paths = [*self.outputs, *written_by(self.innermost, self.input)]
        if any(words[0] in ("python", "node") for words in self.chain):
            paths += written_in_code("\n".join([*self.words, self.input]))
        return [path for path in paths if path and not path.startswith("/dev/")]

    def was_skipped(self, output: str) -> bool:
        """Tell whether the script, or the output that it gave, shows that this never ran."""
        for needed in self.needs:
            if needed == "false":
                return True
            if needed.startswith("cd "):
                folder = re.escape(needed.removeprefix("cd ").strip("\"' "))
                if re.search(rf"cd: (can't cd to {folder}|{folder}: No)", output):
                    return True
        return False


@dataclass(frozen=True)
class _Surroundings:
    """What the statements around a node mean for the commands in it."""

    redirects: Sequence[Node] = ()
    piped: bool = False
    needs: Sequence[str] = ()


def commands_in(script: str, depth: int = 0) -> Iterator[ShellCommand]:
    """Yield them in the order of writing, with those of any script that is handed to a shell."""
    pending = [(parse("shell", script), _Surroundings())]
    while pending:
        node, around = pending.pop()
        if node.type == "command" or node.type in _DECLARATIONS:
            command = _command(node, around)
            yield command
            if depth < DEEPEST and command.script:
                for inner in commands_in(command.script, depth + 1):
                    yield replace(inner, needs=(*command.needs, *inner.needs))
            around = replace(around, redirects=())
        elif node.type == "redirected_statement":
            redirects = [*node.children_by_field_name("redirect"), *around.redirects]
            around = replace(around, redirects=redirects)
        pending += reversed(_children(node, around))


def _children(node: Node, around: _Surroundings) -> list[tuple[Node, _Surroundings]]:
    # The grammar hangs a redirection on the whole list, though it is the last command's.
    redirected = node.child_by_field_name("body")
    if redirected is None and node.named_children:
        redirected = node.named_children[-1]
    children = []
    operator = ""
    for child in node.children:
        if not child.is_named:
            operator = child.type
            continue
        comes_first = child.start_byte == node.start_byte
        piped = operator in ("|", "|&") or (around.piped and comes_first)
        needs = around.needs
        if node.type == "list" and operator == "&&":
            needs = (*needs, *_all_succeeding(node.children[0]))
        redirects = around.redirects if child == redirected else ()
        children.append((child, _Surroundings(redirects, piped, needs)))
        operator = ""
    return children


def _all_succeeding(node: Node) -> list[str]:
    """Return the commands that have succeeded if this statement has."""
    commands = []
    while node.type == "list" and node.children[1].type == "&&":
        commands.append(text(node.children[-1]))
        node = node.children[0]
    return [*commands, text(node)]


def _command(node: Node, around: _Surroundings) -> ShellCommand:
    if node.type in _DECLARATIONS:
        word_nodes = list(node.children)
    else:
        word_nodes = node.children_by_field_name("name") + node.children_by_field_name("argument")
    redirects = [*around.redirects, *node.children_by_field_name("redirect")]
    for redirect in list(redirects):
        redirects += redirect.named_children  # a here-document holds those that follow it
    outputs = []
    document = ""
    for redirect in redirects:
        targets = redirect.children_by_field_name("destination")
        word_nodes += targets[1:]  # words after a redirection are the command's
        if targets and any(part.type in _WRITING for part in redirect.children):
            outputs.append(_word(targets[0]))
        if redirect.type == "heredoc_body":
            document = text(redirect)
        elif redirect.type == "herestring_redirect":
            document = " ".join(_word(child) for child in redirect.named_children)
    words = [_word(word_node) for word_node in word_nodes]
    chain = launch_chain(words or [""])
    return ShellCommand(chain, outputs, document, around.piped, around.needs)


def _word(node: Node) -> str:
    try:
        return " ".join(shlex.split(text(node)))
    except ValueError:
        return text(node)
