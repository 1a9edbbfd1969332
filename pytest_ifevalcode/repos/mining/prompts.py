"""Writes a task from a commit's message, without giving its solution away."""

import re
from collections.abc import Iterator, Mapping

from ...core.text import plural
from ...core.verifier import FileChange
from ..testing.declarations import text_of
from ..testing.mentions import is_code
from .history import RECORDED_OUTPUT, runnable_tests
from .needs import Need, TaskChange
from .pruning import changed_tests, tests_in, without_tests
from .scanning import added_lines, mentions, without_strings

MOST_CHARACTERS = 4000
_TRAILER = re.compile(
    r"^[ \t*]*(?:[\w-]+-(?:by|to|id|on|url|in|link|revision|with)|cc|link|refs?|see-also):.*$"
    r"|^[ \t*]*(?:(?:fix(?:es|ed)?|close[sd]?|resolve[sd]?|refs?|see):? +"
    r"(?:[\w/.-]*#\d+|https?:\S+)[,. ]*)+$"
    r"|^\(cherry picked from .*$|^This reverts commit \w+\.$|^-{3,}$",
    re.IGNORECASE | re.MULTILINE,
)
# In a squashed commit's list of subjects, those that GitHub's own editor wrote.
_EDITORS_SUBJECT = re.compile(
    r"^\* (Update \S+\.\w+|Apply suggestions? from (code review|@\S+)"
    r"|Merge (remote-tracking )?branch .*)$",
    re.MULTILINE,
)
# A pull request's template leaves these. One in a fenced block is the task's own example.
_TEMPLATE_COMMENT = re.compile(r"(```.*?```)|^<!--(?:(?!-->).)*-->$\n?", re.M | re.DOTALL)
_ISSUE = re.compile(r" ?\((?:\w+ |GH-)?#\d+\)")
_GITMOJI = re.compile(r"^(:\w+: +)+")
_LINK = re.compile(r"\[([^\]]{0,200})\]\(https?:[^\s)]*\)")
# What leads to a person or to the solution. A URL in backticks is the task's own example.
_ADDRESS = re.compile(
    r"(`[^`\s]*://[^`\n]*`)| ?<?(?:\b[\w.+-]+@[\w-]+(?:\.[\w-]+)+|https?://[^\s)>`]+)>?"
)
_WORD = re.compile(r"@?[^\W\d]\w*")
_SAYS_NOTHING = re.compile(
    r"a|an|the|and|for|from|to|of|more|some|minor|small|wip|cleanup|typo|review|feat|chore|code"
    r"|apply|(?:fix|add|update|change|bug|issue|test|suggestion|comment)(?:e?[sd])?|@.*",
    re.IGNORECASE,
)
# These can add to a message, but make none by themselves.
_STOCK_PHRASE = re.compile(
    r"\b((based on|from|per) pull request|edge|corner|various|several|misc|regression|pr|based"
    r"|on|in|cases?|things?)\b",
    re.IGNORECASE,
)
_RELEASE_NOTES = re.compile(
    r"(.*/)?(\.?change(s|log|set)|history|news)[^/]*(/[^/]+)?", re.IGNORECASE
)
_HEADING = re.compile(r"#|\.\. |Version |Unreleased|\W*v?\d+\.\d|.*: (patch|minor)$")
_SECTION = re.compile(r"\**[A-Z]\w+( \w+){0,3}[*: ]*")
_LEAD_IN = re.compile(r"\w+( \w+){2,}: *")
_REFERENCE = re.compile(r" ?([:{](pr|issue|user)[:}]`[^`]*`|\(?\[?#\d+\]?\)?)")
_QUOTED = re.compile(r"""(?s)```.*?```|``.+?``|`[^`]+`|"[^"]+"|(?<!\w)'[^'\n]+'(?!\w)""")
_MOST_NOTE_CHARACTERS = 1200
_PLACELESS = ("text", "error")
_LINES_OF_A_SMALL_FIX = 20
_TESTS_OF_A_SMALL_FIX = 4
_WORDS_FOR_A_TEST = 8
# A prompt lists the titles of new tests, but a row of a table has none.
_WORDS_FOR_A_ROW = 2
_ROWS_OF_A_TEST = 6
_ROW = re.compile(r"\s*[\[({].*[\])}],\s*((//|#).*)?")


def request_in(message: str) -> str:
    text = message[: 2 * MOST_CHARACTERS].replace("\r\n", "\n")
    subject, _, body = text.strip().partition("\n")
    subject = _GITMOJI.sub("", subject)
    body = _EDITORS_SUBJECT.sub("", body)
    body = _TEMPLATE_COMMENT.sub(lambda match: match[1] or "", body)
    body = f"{body}\n".replace(f"\n* {_ISSUE.sub('', subject)}\n", "\n")
    text = _LINK.sub(r"\1", _ISSUE.sub("", f"{subject}\n{_TRAILER.sub('', body)}"))
    text = _ADDRESS.sub(lambda match: match[1] or "", text)
    text = "\n".join(line.rstrip() for line in text.split("\n"))
    return re.sub(r"\n{3,}", "\n\n", text).strip()[:MOST_CHARACTERS]


def why_vague(request: str, change: TaskChange) -> str:
    """Say why a commit's message cannot specify its tests, or return "" if it may.

    One line can ask for a small fix, but not for a feature whose tests settle many choices.
    """
    if not _telling_words(_STOCK_PHRASE.sub("", request)):
        return "it does not say what to do"
    words = _WORD.findall(request)
    telling = _telling_words(request)
    lines = 0
    for file in change.sources.values():
        added = added_lines(
            without_strings(text_of(file.before)), without_strings(text_of(file.after))
        )
        lines += sum(bool(re.search(r"\w", line)) for line in added)
    if lines > _LINES_OF_A_SMALL_FIX + len(telling):
        return f"it has {plural(len(words), 'word')} for {lines} new lines of source"
    tests = sum(len(changed_tests(path, file)) for path, file in change.tests.items())
    if tests > _TESTS_OF_A_SMALL_FIX + len(telling) // _WORDS_FOR_A_TEST:
        return f"it has {plural(len(words), 'word')} for {tests} new or altered tests"
    rows = sum(_count_new_rows(path, file) for path, file in change.tests.items())
    if rows > max(1, len(telling) // _WORDS_FOR_A_ROW) + tests * _ROWS_OF_A_TEST:
        return f"it has {plural(len(words), 'word')} for {rows} new cases of test data"
    return ""


def _telling_words(text: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(text) if not _SAYS_NOTHING.fullmatch(word)}


def _count_new_rows(path: str, file: FileChange) -> int:
    """Count the cases that are added to a table, of which a prompt shows none."""
    before = text_of(file.before)
    after = text_of(file.after)
    if runnable_tests([path]):
        new_titles = {test.title for test in tests_in(path, after)}
        new_titles -= {test.title for test in tests_in(path, before)}
        added = added_lines(before, without_tests(path, after, new_titles))
        return sum(bool(_ROW.fullmatch(line)) for line in added)
    if "\0" in after:
        return 1
    if RECORDED_OUTPUT.fullmatch(path) or added_lines(after, before):  # a prompt shows these
        return 0
    if file.before is None:  # unless it is a table, the whole file is one case
        return max(1, sum(bool(_ROW.fullmatch(line)) for line in after.splitlines()))
    # A case of several lines starts further left than it goes on.
    added = [line for line in added_lines(before, after) if re.search(r"\w", line)]
    indents = [len(line) - len(line.lstrip()) for line in added]
    return indents.count(min(indents, default=0))


def release_note(changes: Mapping[str, FileChange]) -> str:
    """Return what a commit adds to the changelog, which often says more than its message."""
    lines: list[str] = []
    for path, change in changes.items():
        if _RELEASE_NOTES.fullmatch(path) and not is_code(path):
            lines += _news_in(change)
    note = _REFERENCE.sub("", request_in("\n".join(lines)))
    note = re.sub(r"[:{]\w+[:}]`~?", "`", note).strip()
    return note if len(note) <= _MOST_NOTE_CHARACTERS else ""  # or else it is a whole release's


def _news_in(changelog: FileChange) -> Iterator[str]:
    old_text = text_of(changelog.before)
    new_text = text_of(changelog.after)
    new_lines = set(added_lines(old_text, new_text))
    flat = " ".join(old_text.split())  # a line that is only wrapped anew is no news
    prefix = ""
    for line in new_text.splitlines():
        is_heading = _HEADING.match(line)
        if is_heading or (_SECTION.fullmatch(line) and not _LEAD_IN.fullmatch(line)):
            # Under these, an entry may be no more than a name.
            section = line.strip("#*: ").capitalize()
            prefix = f"{section}: " if section in ("Removed", "Deprecated") else ""
        is_new = line in new_lines and " ".join(line.split()) not in flat
        if is_new and not is_heading and re.search(r"\w", line):
            yield re.sub(r"(?i)^[-*] (?!remov|deprecat)", rf"\g<0>{prefix}", line)


def task(request: str, change: TaskChange) -> str:
    """Return the request, with what the tests rely on and no one could guess from it."""
    # Words in running text do not tell a solver that a message must have just those.
    quoted = " ".join(_QUOTED.findall(request))
    needs = []
    for need in change.needs:
        if not need.is_given_by(quoted if need.kind == "text" else request):
            needs.append(need)
    lines = []
    for path in change.sources:
        in_file = [need for need in needs if need.path == path and need.kind not in _PLACELESS]
        names = _names_among(in_file)
        if names:
            lines.append(f"- in {path}: {names}")
        elif in_file:
            lines.append(f"- the new file {path}")
    texts = [need.wording for need in needs if need.kind == "text"]
    lines += [f'- the exact text "{text}"' for text in dict.fromkeys(texts)]
    errors = [need.wording for need in needs if need.kind == "error"]
    lines += [f"- the error type `{error}`" for error in dict.fromkeys(errors)]
    if not lines:
        return request.strip()
    return "\n".join([request, "", "The tests will use:", *lines]).strip()


def _names_among(needs: list[Need]) -> str:
    """A signature gives its function's name and its parameters, so those are not repeated."""
    signatures = [need.wording for need in needs if need.kind == "signature"]
    names: list[str] = []
    for need in needs:
        if need.wording and not mentions(" ".join([*signatures, *names]), need.key):
            names.append(need.wording)
    return ", ".join(f"`{name}`" for name in [*signatures, *names])
