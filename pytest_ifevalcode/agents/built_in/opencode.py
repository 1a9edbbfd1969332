"""opencode, which speaks each provider's own protocol."""

from ..declaration import Agent

AGENT = Agent(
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
    settings=["opencode.json*", ".opencode/*"],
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
        # Or it would wait over a minute for the registry before it loads a team's plugin.
        [ ! -d .opencode ] || export npm_config_offline=true
        # It would write a `$schema` into these, which is no part of the model's answer.
        grep -sLF '"$schema"' {,.opencode/}opencode.json{,c} | xargs -r chmod a-w
        exec "$agent/opencode" run --title task --model "$provider/$model" <<< "$IFEVALCODE_PROMPT"
    """,
)
