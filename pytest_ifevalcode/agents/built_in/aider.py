"""aider, which start_aider.py starts once it has told it of the model."""

from importlib import resources

from ..declaration import Agent, precompile

AGENT = Agent(
    "aider",
    version="0.86.2",
    pip=["aider-chat=={version}"],
    files={"start.py": (resources.files(__package__) / "start_aider.py").read_text("utf-8")},
    setup=precompile("aider.main, networkx, scipy.sparse"),
    settings=[],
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
