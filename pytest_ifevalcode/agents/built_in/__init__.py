"""The agents that can be asked for by name. To add one, write its module and list it below.

Their own sandboxes and questions are off, as our sandbox is around them. So are their retries and
time-outs, as the controller does both, and their tools that need a network. In all else each is set
up as a user of that model would have it, from the variables of `ModelFacts`.
"""

from . import aider, claude_code, codex, mini_swe_agent, opencode

AGENTS = (
    codex.AGENT,
    opencode.AGENT,
    claude_code.AGENT,
    aider.AGENT,
    mini_swe_agent.AGENT,
)
