"""OpenAI's Codex CLI."""

from ..declaration import Agent

AGENT = Agent(
    "codex",
    version="0.177.3",
    npm=["@openai/codex@{version}"],
    setup="rm -rf node_modules/@openai/*/vendor/*/codex-resources/voice",
    settings=[".codex/*"],
    command="""
        provider=model_providers.ifevalcode
        size=$IFEVALCODE_CONTEXT_SIZE
        # Of the context of OpenAI's largest models, it chooses to use only a part.
        [[ $model = gpt-* && $size -ge 272000 ]] && size=
        # A team has said yes to its own settings and hooks, which are a part of what is tested.
        trust=()
        [ ! -d .codex ] || trust=(--trust --dangerously-bypass-hook-trust)
        # By default it cancels each call of an MCP tool, as nobody is there to approve it, and
        # starts without a server that a busy machine has not started within a second.
        exec "$agent/bin/node" "$agent/node_modules/@openai/codex/bin/codex.js" exec \\
            --dangerously-bypass-approvals-and-sandbox --skip-git-repo-check "${trust[@]}" \\
            --model "$model" -c mcp_optional_startup_grace_ms=10000 \\
            -c model_provider=ifevalcode -c $provider.name=ifevalcode \\
            -c $provider.base_url="$OPENAI_BASE_URL" -c $provider.env_key=OPENAI_API_KEY \\
            -c $provider.wire_api=responses -c $provider.stream_idle_timeout_ms=86400000 \\
            -c $provider.request_max_retries=0 -c $provider.stream_max_retries=0 \\
            -c web_search=disabled -c allow_login_shell=false -c features.plugins=false \\
            ${size:+-c model_context_window=$size} - <<< "$IFEVALCODE_PROMPT"
    """,
)
