# Laid over every sample, and stated in its prompt. `ifevalcode rules` lists them all, and
# `ifevalcode draft AGENTS.md` drafts them from your guide.
- function-names: {style: snake_case, languages: [python, shell]}
# - max-nesting-depth: 3
# - forbidden-calls: [print]
