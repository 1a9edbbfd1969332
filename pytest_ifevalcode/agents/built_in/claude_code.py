"""Anthropic's Claude Code."""

from ..declaration import Agent

AGENT = Agent(
    "claude-code",
    version="2.1.358",
    npm=["@anthropic-ai/claude-code@{version}"],
    settings=[".mcp.json", ".claude/settings*.json"],
    command="""
        export CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 CLAUDE_CODE_MAX_RETRIES=0
        export IS_SANDBOX=1 API_FORCE_IDLE_TIMEOUT=0
        export {API,CLAUDE_STREAM_FIRST_BYTE,CLAUDE_STREAM_IDLE}_TIMEOUT_MS=86400000
        export CLAUDE_ASYNC_AGENT_STALL_TIMEOUT_MS=86400000
        # Or the model would start without an MCP server that a busy machine is slow to start.
        export MCP_CONNECTION_NONBLOCKING=false CLAUDE_CODE_MCP_STARTUP_WAIT_MS=10000
        # Its sub-agents get the same model, so their requests must be written for that one.
        export ANTHROPIC_DEFAULT_{HAIKU,SONNET,OPUS}_MODEL="$model"
        if [[ $model != *claude* && $IFEVALCODE_CONTEXT_SIZE ]]; then
            export CLAUDE_CODE_MAX_CONTEXT_TOKENS=$IFEVALCODE_CONTEXT_SIZE
            export CLAUDE_CODE_MAX_OUTPUT_TOKENS=$IFEVALCODE_OUTPUT_SIZE
        fi
        # It loads tools on demand at Anthropic's own address, and elsewhere only if told to.
        [[ ${IFEVALCODE_MODEL#anthropic/} != claude* ]] || export ENABLE_TOOL_SEARCH=true
        # These win over a repository's settings, which may name the team's gateway or cloud.
        route=$(jq -n '{env: {
            ANTHROPIC_BASE_URL: env.ANTHROPIC_BASE_URL, API_TIMEOUT_MS: env.API_TIMEOUT_MS,
            CLAUDE_CODE_USE_BEDROCK: "0", CLAUDE_CODE_USE_VERTEX: "0", CLAUDE_CODE_USE_FOUNDRY: "0"
        }}')
        package=$agent/node_modules/@anthropic-ai/claude-code
        claude=("$package"-linux-*/claude)
        # Older versions are a script.
        [ -x "$claude" ] || claude=("$agent/bin/node" "$package/cli.js")
        exec "${claude[@]}" --print --model "$model" --dangerously-skip-permissions \\
            --settings "$route" --disallowedTools WebSearch,WebFetch <<< "$IFEVALCODE_PROMPT"
    """,
)
