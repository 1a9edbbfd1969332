"""The agents that can be asked for by name.

Their own sandboxes and questions are off, as our sandbox is around them. So are their retries and
time-outs, as the controller does both, and their tools that need a network. In all else each is set
up as a user of that model would have it, from the variables of `ModelFacts`.
"""

from __future__ import annotations

from importlib import resources

from .declaration import Agent

CODEX = Agent(
    "codex",
    version="0.177.3",
    npm=["@openai/codex@{version}"],
    setup="rm -rf node_modules/@openai/*/vendor/*/codex-resources/voice",
    command="""
        provider=model_providers.ifevalcode
        size=$IFEVALCODE_CONTEXT_SIZE
        # Of the context of OpenAI's largest models, it chooses to use only a part.
        [[ $model = gpt-* && $size -ge 272000 ]] && size=
        # A team has said yes to its own settings and hooks, which are a part of what is tested.
        trust=()
        [ ! -d .codex ] || trust=(--trust --dangerously-bypass-hook-trust)
        exec "$agent/bin/node" "$agent/node_modules/@openai/codex/bin/codex.js" exec \\
            --sandbox danger-full-access --skip-git-repo-check "${trust[@]}" --model "$model" \\
            -c model_provider=ifevalcode -c $provider.name=ifevalcode \\
            -c $provider.base_url="$OPENAI_BASE_URL" -c $provider.env_key=OPENAI_API_KEY \\
            -c $provider.wire_api=responses -c $provider.stream_idle_timeout_ms=86400000 \\
            -c $provider.request_max_retries=0 -c $provider.stream_max_retries=0 \\
            -c web_search=disabled -c allow_login_shell=false -c features.plugins=false \\
            ${size:+-c model_context_window=$size} - <<< "$IFEVALCODE_PROMPT"
    """,
)

OPENCODE = Agent(
    "opencode",
    version="1.19.5",
    npm=["opencode-ai@{version}"],
    conda=["ripgrep"],  # or it would download that
    setup="""
        # The last by name is the build that runs on any processor, where there are two.
        mv "$(ls -d node_modules/opencode-linux-* | grep -v musl | tail -1)/bin/opencode" .
        rm -r node_modules
        mkdir commands && ln -s ../bin/rg commands/
    """,
    command="""
        # Under a provider's real name it uses all that it knows of that provider's models.
        case $IFEVALCODE_PROTOCOL in
            messages) provider=anthropic sdk=anthropic ;;
            responses) provider=openai sdk=openai ;;
            *) provider=ifevalcode sdk=openai-compatible ;;
        esac
        facts=$(jq -n '
            (env.IFEVALCODE_CONTEXT_SIZE | tonumber? // null) as $context
            | (env.IFEVALCODE_OUTPUT_SIZE | tonumber? // null) as $output
            | if $context then {limit: {context: $context, output: $output}} else {} end
            | if $context and env.IFEVALCODE_PROTOCOL == "responses"
                then .limit.input = $context else . end
            | if env.IFEVALCODE_REASONS != "" then .reasoning = true else . end
        ')
        OPENCODE_CONFIG_CONTENT=$(jq -n --arg model "$model" --argjson facts "$facts" \\
            --arg provider $provider --arg npm @ai-sdk/$sdk '{
            enabled_providers: [$provider],
            provider: {($provider): {
                npm: $npm,
                options: {
                    baseURL: env.OPENAI_BASE_URL, apiKey: env.OPENAI_API_KEY,
                    timeout: false, headerTimeout: false, chunkTimeout: 86400000
                },
                models: {($model): $facts}
            }},
            permission: {"*": "allow", question: "deny", webfetch: "deny", websearch: "deny"},
            autoupdate: false, snapshot: false, lsp: false
        }')
        export OPENCODE_CONFIG_CONTENT OPENCODE_DISABLE_MODELS_FETCH=1
        exec "$agent/opencode" run --title task --model "$provider/$model" <<< "$IFEVALCODE_PROMPT"
    """,
)

CLAUDE_CODE = Agent(
    "claude-code",
    version="2.1.358",
    npm=["@anthropic-ai/claude-code@{version}"],
    command="""
        export CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 CLAUDE_CODE_MAX_RETRIES=0
        export IS_SANDBOX=1 API_FORCE_IDLE_TIMEOUT=0
        export {API,CLAUDE_STREAM_FIRST_BYTE,CLAUDE_STREAM_IDLE}_TIMEOUT_MS=86400000
        export CLAUDE_ASYNC_AGENT_STALL_TIMEOUT_MS=86400000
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

# Importing them once compiles the part that is used, which each start would otherwise do again.
_COMPILE = (
    "LITELLM_LOCAL_MODEL_COST_MAP=True bin/python -I -c 'import litellm, openai.resources, {}'"
)

AIDER = Agent(
    "aider",
    version="0.86.2",
    pip=["aider-chat=={version}"],
    files={"start.py": (resources.files(__package__) / "start_aider.py").read_text("utf-8")},
    setup=_COMPILE.format("aider.main, networkx, scipy.sparse"),
    command="""
        export OPENAI_API_BASE=$OPENAI_BASE_URL LITELLM_LOCAL_MODEL_COST_MAP=True
        # It loads no guide by itself. A team that names its own is left to that.
        if [ -f AGENTS.md ] && ! grep -qsE '^\\W*read\\W*:' .aider.conf.yml; then
            export AIDER_READ=AGENTS.md
        fi
        exec "$agent/bin/python" -I "$agent/start.py" --timeout 86400 \\
            --yes-always --no-auto-commits --no-dirty-commits --no-gitignore --no-pretty \\
            --no-check-update --no-analytics --no-show-model-warnings --no-show-release-notes \\
            --no-detect-urls --message="$IFEVALCODE_PROMPT"
    """,
    litter=[".aider*"],
)

MINI_SWE_AGENT = Agent(
    "mini-swe-agent",
    version="2.4.6",
    pip=["mini-swe-agent=={version}"],
    setup=_COMPILE.format("minisweagent.run.mini, minisweagent.agents.interactive"),
    command="""
        export MSWEA_CONFIGURED=true MSWEA_COST_TRACKING=ignore_errors
        export LITELLM_LOCAL_MODEL_COST_MAP=True
        provider=openai longest=
        # Unless it is given a length, litellm ends a new Claude's answers at 4,096 tokens.
        [ "$IFEVALCODE_PROTOCOL" != messages ] || provider=anthropic longest=$IFEVALCODE_OUTPUT_SIZE
        exec "$agent/bin/python" -I -m minisweagent.run.mini --model "$provider/$model" \\
            -c mini.yaml -c model.model_kwargs.timeout=86400 --cost-limit 0 \\
            ${longest:+-c model.model_kwargs.max_tokens=$longest} \\
            --yolo --exit-immediately --task="$IFEVALCODE_PROMPT"
    """,
)

AGENTS = (CODEX, OPENCODE, CLAUDE_CODE, AIDER, MINI_SWE_AGENT)
