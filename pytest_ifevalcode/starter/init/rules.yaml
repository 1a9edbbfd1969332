# Laid over every sample, and stated in its prompt. `ifevalcode rules` lists them all, and
# `ifevalcode draft` drafts them from your guide.
{}# - max-nesting-depth: 3
# - forbidden-calls: [print]
