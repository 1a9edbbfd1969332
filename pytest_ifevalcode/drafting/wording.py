"""Drafts with no model: tells directives from descriptions, and cuts them into clauses.

A clause gets a program's rule only if nothing around it narrows it. A program would miss the
condition in "No print(), except in scripts", so that is graded.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from ..core.names import find_language
from .phrases import AT_THE_END, DENIAL, OUTSIDE_CODE, RuleMatch, rules_for
from .statements import Drafted, LeftOut, Proposal, Statement, introduces, sentences

_VERBS = (
    "add|ask|assert|avoid|be|call|catch|check|choose|commit|confirm|consider|consult|cover|create"
    "|declare|define|delete|describe|document|edit|ensure|explain|extend|extract|favou?r|fix"
    "|follow|format|give|group|handle|implement|import|include|inline|keep|leave|limit|log|maintain"
    "|make|mark|match|minimi[sz]e|mirror|mock|move|name|pass|pin|place|prefer|prefix|preserve|put"
    "|raise|read|refactor|regenerate|register|rely|remove|replace|respect|return|reuse|review|run"
    "|set|sort|split|stay|stick|stop|store|throw|treat|update|use|validate|verify|wrap|write"
    "|apply|combine|delegate|do|find|focus|identify|install|load|print|propagate|re-?check|refer"
    "|refresh|resist|resolve|search|stage|strive|try|upgrade"
)
_CLAUSE_START = r"(?:^|[,;:.|—–] | -+ )\W*(?:(?:then|also|please|just|first|and) )?"
# An order: a clause that starts with a verb, or a word such as "must".
_DIRECTIVE = re.compile(
    rf"{_CLAUSE_START}(?:(?:only )?(?:{_VERBS})|no) (?!is |are |has |.*needed)"
    r"|\b(?:must|should|shall|do not|don['’]t|forbidden|mandatory|prohibited|not allowed)\b"
    # "It never returns" describes, and "never return" directs.
    r"|\b(?:never|always)\b(?! \w+[^su\W]s\b)|\b(?:required|preferred)(?:\W*$| for| on| in)"
    r"|必须|不要|禁止|避免|请",
    re.I,
)
_RULES_HEADING = re.compile(r"style|convention|\brules\b|standard|naming|practice|principle", re.I)
_POINTER = re.compile(r"\bsee [`\[]|\b(?:defined|described|documented) in\b", re.I)
_FORBIDDING = re.compile(rf"{DENIAL}|don['’]ts|\bnot to\b|forbidden|anti-?pattern", re.I)
_ABOUT_PROCESS = re.compile(
    r"\b(?:commit (?:message|title|subject)s?|conventional commits|pull requests?|PRs?|rebase"
    r"|branch names?|reviewers?)\b",
    re.I,
)
_CONDITION = re.compile(
    r"\b(?:if|when(?:ever)?|unless|except(?! *[:`]| blocks?| clauses?)|exceptions?:|where|but"
    r"|otherwise|ideally|optional(?:ly)?|may|fine|ok(?:ay)?|allowed)\b",
    re.I,
)
# An opening that limits where a statement holds, as "In tests" does.
_SCOPE = re.compile(
    r"\W*(?:in|for|on|under|inside|within|during|after|before|to|\w+ing an?)\b", re.I
)
# "Adjusting the lexer" names a kind of task, and "Coding style" only a topic.
_KIND_OF_TASK = re.compile(r"(?!Cod|Test|Lint|Format|Nam|Typ|Contribut|Programm|Logg)\w+ing \w")
_CHECKLIST = re.compile(rf"{AT_THE_END}|\bpre-commit (?:gate|check)", re.I)
_ONE_COMMAND = re.compile(r"(?!cd |export |git |gh )[\w./-]+(?: [\w./:=-]+)*")
_ITEM_TO_RUN = re.compile(r"(?:run )?`(?P<command>[^`]+)`\.?(?: (?:[—–-] |to |\().*)?", re.I)
_TEST_COMMAND = re.compile(r"\bcommand is `(?P<command>[^`,<>|$&]+)`")
_LABEL = re.compile(r"(?P<label>[\w /&-]{1,30}): +")
# Any other label, such as "Tests:", may narrow what follows it.
_NEUTRAL_LABEL = re.compile(
    r"(?:\b(?:code|coding|naming|names|style|conventions?|lint(?:ing|er)?|format(?:ting|ter)?|rules?"
    r"|types?|typing|checking|safety|hints|imports|important|critical|note|package|manage(?:r|ment)"
    r"|general|docstrings|documentation|dependencies|quality|key|guidelines|and|logging|errors?"
    r"|handling|annotations|comments|git|workflow|must|always|standards)\b|\W)*",
    re.I,
)
_ALTERNATIVE = re.compile(
    r"(?:always )?use (?P<chosen>(?:(?! for | in | to ).)+?),? \(?(?:instead of|rather than|not) "
    r"(?P<rejected>.+)",
    re.I,
)
_REMARK = re.compile(r"\([^()]*\)")
_CODE = re.compile(r"`[^`]*`")
# A separator counts only outside code and brackets.
_OUTSIDE = rf"{OUTSIDE_CODE}(?![^(]*\))"
_CLAUSE_END = re.compile(
    rf"(?:; | [—–] | --? |, then | and (?=(?:verify|ensure) )| with (?=a \d)){_OUTSIDE}"
)
_COMMA = re.compile(rf", (?:and )?{_OUTSIDE}")
_OTHER_LANGUAGE = re.compile(r"\b(?:Rust|Go|Golang|Swift|Kotlin|Ruby|Dart|CSS|SQL)\b")
_PYTHON_TOOL = re.compile(r"\b(?:ruff|black|flake8)\b", re.I)
# The lead that `draft_rules` gives a nested guide's statements, or none.
_FOLDER = re.compile(r"(?:In \S+/:)?")
_LONGEST_SENTENCE = 1000


def by_wording(statement: Statement) -> Iterator[Proposal]:
    """Yield the programs' rules in a statement, and then a graded one for whatever is left."""
    if introduces(statement.text):
        yield LeftOut(statement, "it introduces what follows")
        return
    checklist = checklist_in(statement)
    if checklist:
        yield checklist
        return
    lead = statement.lead
    if _FORBIDDING.search(statement.heading) and _FOLDER.fullmatch(lead):
        lead = f"{lead} {statement.heading}:".strip()
    unmatched = []
    has_program = False
    for sentence in sentences(statement.text):
        drafted, rest = _program_rules(statement, lead, sentence)
        yield from drafted
        has_program |= bool(drafted)
        if not drafted or _directs(rest):
            unmatched.append(sentence)
    if not unmatched:
        return
    parts = [lead, *unmatched]
    text = " ".join(parts).strip()
    is_among_rules = _RULES_HEADING.search(statement.heading) and not _POINTER.search(text)
    if _ABOUT_PROCESS.search(text):
        yield LeftOut(statement, "it is about commits or reviews, which no answer has")
    elif is_among_rules or _FORBIDDING.search(lead) or any(_directs(part) for part in parts):
        yield Drafted.for_grader(statement, text)
    elif not has_program:
        yield LeftOut(statement, "it does not read as a rule")


def checklist_in(statement: Statement) -> Drafted | None:
    """Make a rule of commands, in a block or a list, that stand under "Before committing"."""
    opening = statement.lead or statement.heading
    is_in_doubt = _CONDITION.search(f"{opening} {statement.text}") or _FORBIDDING.search(opening)
    if is_in_doubt or _is_narrowed(statement) or not _CHECKLIST.search(opening):
        return None
    item = _ITEM_TO_RUN.fullmatch(_plain(statement.text))
    script = statement.code or (item["command"] if item else "")
    commands = []
    for line in script.replace(" && ", "\n").splitlines():
        command = line.partition("#")[0].strip()
        if command:
            commands.append(command)
    if not commands or not all(_ONE_COMMAND.fullmatch(command) for command in commands):
        return None
    # A lone word in a list is as likely to be a file's name.
    if not statement.code and not statement.text.lower().startswith("run") and " " not in script:
        return None
    words = f"{opening} {statement.code or statement.text}".split()
    passage = replace(statement, text=" ".join(words), lead="")
    return Drafted(passage, "required-commands", {"commands": commands})


def _directs(text: str) -> bool:
    return bool(_DIRECTIVE.search(_CODE.sub("`code`", _plain(text))))


def _program_rules(statement: Statement, lead: str, sentence: str) -> tuple[list[Drafted], str]:
    """Return the rules that programs can check, and the clauses that are left."""
    context = _CODE.sub("", f"{lead} {statement.text}")
    if _is_narrowed(statement) or _CONDITION.search(context) or len(sentence) > _LONGEST_SENTENCE:
        return [], sentence
    label, text = _split_label(_plain(sentence))
    matches, rest = _matches_in(text, lead, label)
    surroundings = f"{statement.heading} {lead} {label}"
    if _PYTHON_TOOL.search(text):
        surroundings += " Python"
    drafted = []
    for match in matches:
        parameters = _for_languages(match, surroundings)
        if parameters is None or _is_unfit(match, statement):
            return [], sentence
        test_command = _TEST_COMMAND.search(statement.text)
        if match.rule == "tests-after-edits" and test_command:
            parameters = {"commands": [test_command["command"]]}
        drafted.append(Drafted(statement, match.rule, parameters))
    return drafted, rest


def _split_label(text: str) -> tuple[str, str]:
    """Take off a label such as "Style:", if it neither narrows the rest nor is part of a rule."""
    labelled = _LABEL.match(text)
    if labelled and _is_neutral(labelled["label"]) and not rules_for(text):
        return labelled["label"], text[labelled.end() :]
    return "", text


def _matches_in(text: str, lead: str, label: str) -> tuple[list[RuleMatch], str]:
    """Read a sentence in the light of its lead and label. Also return the clauses that are left."""
    if _FORBIDDING.search(lead):  # under "Never:", an item means the opposite of its own words
        if not re.match(DENIAL, text, re.I):
            text = f"{_REMARK.sub('', _plain(lead))} {text}"
        return rules_for(text), ""
    matches, rest = _by_clause(text)
    if matches:
        return matches, rest
    # "Formatting: Prettier" and "Before committing: Run the tests" need their openings.
    opening = lead if _CHECKLIST.search(lead) else label
    return _by_clause(f"{opening.strip(':* ')} {text}")


def _is_narrowed(statement: Statement) -> bool:
    """Whether its heading or its opening words hold the statement to some cases alone."""
    for opening in (statement.heading, statement.lead, statement.text):
        if _SCOPE.match(re.sub(AT_THE_END, "", opening, flags=re.I)):
            return True
    return bool(_KIND_OF_TASK.match(statement.heading))


def _each_denied_in(clause: str) -> list[RuleMatch]:
    """Return the rules for "Avoid A and B", if both have one. A scope after B holds for A too."""
    if not re.match(DENIAL, clause, re.I):
        return []
    matches = []
    for part in re.split(rf",? (?:and|or) {_OUTSIDE}", clause):
        part_matches = rules_for(f"never {part}")
        if not part_matches:
            return []
        matches += part_matches
    return matches


def _rejected_in(clause: str) -> list[RuleMatch]:
    """Return the rules against `print()` for "Use logging instead of `print()`"."""
    choice = _ALTERNATIVE.fullmatch(clause)
    if not choice or choice["rejected"].strip("`(). ") in choice["chosen"]:
        return []
    matches = rules_for(f"never {choice['rejected']}")
    if any(match.rule == "forbidden-commands" for match in matches):
        return rules_for(f"never {choice['rejected']} directly")  # the chosen one may run it
    return matches


def _by_clause(text: str) -> tuple[list[RuleMatch], str]:
    matches = rules_for(text)
    if matches:
        return matches, ""
    rest = []
    for clause in _CLAUSE_END.split(text):
        whole = rules_for(clause) or _each_denied_in(clause)
        matches += whole
        if whole:
            continue
        if _SCOPE.match(clause) or _LABEL.match(clause):
            return [], text
        matches += _rejected_in(clause)
        is_after_denial = False
        for part in _COMMA.split(clause):
            is_denial = bool(re.search(DENIAL, part, re.I))
            # In "no loops, recursion or type hints", the first word governs all three.
            part_matches = [] if is_after_denial and not is_denial else rules_for(part)
            matches += part_matches
            if not part_matches:
                rest.append(part)
            is_after_denial |= is_denial
    return matches, "; ".join(rest)


def _is_unfit(match: RuleMatch, statement: Statement) -> bool:
    """Whether a rule on commands would fail an agent that does as the statement says."""
    commands = tuple(match.parameters.get("commands", ()))
    if match.rule == "required-commands":  # an answer ends before any commit or pull request
        return any(command.startswith(("git ", "gh ")) for command in commands)
    # In "Never `pytest`; use `uv run pytest`", a program could not tell the one from the other.
    launched = re.findall(r"`[^`]*\b(?:run|exec|npx|bunx|-m) ([^` ][^`]*)`", statement.text)
    return any(words.startswith(commands) for words in launched)


def _is_neutral(label: str) -> bool:
    """Tell whether a label is neutral, as is one that names a language or sums up a prohibition."""
    words = [word for word in label.split() if not find_language(word)]
    return bool(_NEUTRAL_LABEL.fullmatch(" ".join(words)) or re.match(DENIAL, label, re.I))


def _for_languages(match: RuleMatch, surroundings: str) -> dict[str, object] | None:
    """Narrow a rule on code to the languages that its heading names. None if it knows none."""
    if not match.reads_syntax:
        return match.parameters
    mentioned = [find_language(word) for word in re.findall(r"[\w#+]+", surroundings)]
    languages = list(dict.fromkeys(filter(None, mentioned)))
    if languages:
        return {"languages": languages} | match.parameters
    return None if _OTHER_LANGUAGE.search(surroundings) else match.parameters


def _plain(text: str) -> str:
    """Take out Markdown's bold, but leave a glob's stars, which stand in code."""
    return re.sub(r"(`[^`]*`)|\*\*", r"\1", text)
