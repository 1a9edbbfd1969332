"""Starts aider, in the sandbox and under its own Python, once it has been told of the model.

aider looks a model up by its name. It would miss one that it reaches through us under another
provider's name, and would treat one that is newer than itself as the weakest of models.
"""

import dataclasses
import importlib
import os
import re
import sys
from typing import Any

_LARGE_FAMILIES = re.compile(r"claude|gpt-[4-9]|gemini")
_LARGE_CONTEXT = 64_000


def settings_for(models: Any, name: str, context_size: int) -> Any:
    """Return aider's own settings for the model, or else those that it gives to similar ones.

    `models` is the module `aider.models`, which exists only in aider's own environment.
    """
    short_name = name.rpartition("/")[2]
    listed = {settings.name: settings for settings in models.MODEL_SETTINGS}
    for spelling in (name, short_name):
        if spelling in listed:
            return listed[spelling]
    settings = models.ModelSettings(name, accepts_settings=[])
    models.Model.apply_generic_model_settings(settings, name.lower())
    if settings.use_repo_map:  # it knows the family
        return settings
    settings.use_repo_map = True  # or the model would be shown nothing of the repository
    if context_size >= _LARGE_CONTEXT or _LARGE_FAMILIES.search(short_name):
        settings.edit_format = "diff"
    if os.environ["IFEVALCODE_REASONS"]:  # a reasoning model may refuse a temperature
        settings.use_temperature = False
    return settings


def main() -> Any:
    models = importlib.import_module("aider.models")
    name = os.environ["IFEVALCODE_MODEL"]
    context_size = int(os.environ["IFEVALCODE_CONTEXT_SIZE"] or 0)
    output_size = int(os.environ["IFEVALCODE_OUTPUT_SIZE"] or 0)
    provider = "anthropic" if os.environ["IFEVALCODE_PROTOCOL"] == "messages" else "openai"
    alias = f"{provider}/{name.rpartition('/')[2]}"

    settings = settings_for(models, name, context_size)
    # There is one model, so it also does the work of the weak one and of the editor.
    settings = dataclasses.replace(
        settings, name=alias, weak_model_name=None, editor_model_name=None
    )
    if provider == "anthropic" and output_size:  # or an answer would end at 4,096 tokens
        settings.extra_params = {"max_tokens": output_size, **(settings.extra_params or {})}
    models.MODEL_SETTINGS.insert(0, settings)
    if context_size:
        models.model_info_manager.local_model_metadata[alias] = {
            "litellm_provider": provider,
            "mode": "chat",
            "max_input_tokens": context_size,
            "max_output_tokens": output_size,
        }
    return importlib.import_module("aider.main").main(["--model", alias, *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
