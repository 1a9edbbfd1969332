"""The run's one line to the model, which all its agents share."""

from __future__ import annotations

import importlib
from typing import Any

from ...core.settings import Settings
from ..catalog import context_size
from ..client import Client
from ..credentials import Redactor
from ..fetcher import Caller


class Line(Caller):
    def __init__(self, settings: Settings, redactor: Redactor) -> None:
        self.model = settings.model
        self.client = Client(settings, redactor)
        super().__init__(settings, self.client)

    def prepare(self) -> None:
        """Takes seconds, once. Raises `FatalFault` if litellm cannot be imported."""
        self.client.prepare()
        self.client.require_gateway()

    def context_size(self) -> int | None:
        """The most tokens that the model takes in one request, if that can be learned."""
        return context_size(self.model)

    def protocol(self, name: str) -> Any:
        """One of the classes in `protocols`, which must wait until litellm has been set up."""
        self.prepare()
        return getattr(importlib.import_module(".protocols", __package__), name)
