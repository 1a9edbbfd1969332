"""Google's Gemini CLI."""

from ..declaration import Agent

AGENT = Agent(
    "gemini-cli",
    version="0.72.0",
    npm=["@google/gemini-cli@{version}"],
    settings=[".gemini/settings.json"],
    command="""
        export GOOGLE_GEMINI_BASE_URL=${OPENAI_BASE_URL%/v1} GEMINI_API_KEY=$OPENAI_API_KEY
        export GEMINI_CLI_TRUST_WORKSPACE=true GEMINI_CLI_NO_RELAUNCH=true GEMINI_SANDBOX=false
        export GEMINI_TELEMETRY_ENABLED=false
        mkdir -p ~/.gemini
        # It takes any model to have Gemini's context, and compacts its history at half of that.
        jq -n '(env.IFEVALCODE_CONTEXT_SIZE | tonumber? // 1048576) as $size | {
            general: {enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 1},
            privacy: {usageStatisticsEnabled: false},
            security: {auth: {selectedType: "gemini-api-key"}},
            model: {requestTimeoutMs: 86400000, compressionThreshold: ($size / 1048576 / 2)},
            tools: {exclude: ["google_web_search", "web_fetch"]}
        }' > ~/.gemini/settings.json
        exec "$agent/bin/node" "$agent/node_modules/@google/gemini-cli/bundle/gemini.js" \\
            --approval-mode=yolo --model="$model" --prompt="$IFEVALCODE_PROMPT"
    """,
)
