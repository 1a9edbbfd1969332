"""The agents that can be asked for by name. To add one, write its module and add to `AGENT_NAMES`.

Their own sandboxes and questions are off, as our sandbox is around them. So are their retries and
time-outs, as the controller does both, and their tools that need a network. In all else each is set
up as a user of that model would have it, from the variables of `ModelFacts`.
"""

import importlib

from ...core.names import AGENT_NAMES

_MODULES = [name.replace("-", "_") for name in AGENT_NAMES]
AGENTS = [importlib.import_module(f".{module}", __package__).AGENT for module in _MODULES]
