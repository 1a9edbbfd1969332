"""A grader on loopback that fills in our form, with the verdicts that the test decides."""

import json
import re

from tests.chat_server import ChatServer


def asked(request):
    return request["messages"][-1]["content"]


def rules_in(prompt):
    listed = prompt.rpartition("\n# Rules\n")[2].rpartition("\n\n# Your answer\n")[0]
    parts = re.split(r"^\d+\. (?:\(always applies\) )?", listed, flags=re.MULTILINE)[1:]
    return [part.replace("\n    ", "\n").strip() for part in parts]


def seal_in(prompt):
    return re.findall(r'\{"seal": "(\w+)"', prompt)[-1]


def filled(prompt, decide=lambda rule, prompt: "followed"):
    """`decide` gives a verdict, or the fields of an entry."""
    verdicts = {}
    for number, rule in enumerate(rules_in(prompt), 1):
        given = decide(rule, prompt)
        given = {"verdict": given} if isinstance(given, str) else given
        verdicts[str(number)] = {"reason": "So it seems.", "evidence": [1], **given}
    return {"seal": seal_in(prompt), "verdicts": verdicts}


class ScriptedGrader(ChatServer):
    def __init__(self, decide=lambda rule, prompt: "followed"):
        super().__init__(lambda request: json.dumps(filled(asked(request), self.decide)))
        self.decide = decide
        self.options = {"grader": "openai/grader", "grader_api_base": self.url}
