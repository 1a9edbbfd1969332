"""mini-swe-agent, whose only tool is bash."""

from ..declaration import Agent, precompile

AGENT = Agent(
    "mini-swe-agent",
    version="2.4.6",
    pip=["mini-swe-agent=={version}"],
    setup=precompile("minisweagent.run.mini, minisweagent.agents.interactive"),
    settings=[],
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
