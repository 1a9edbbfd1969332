"""The one place where a run happens. The plugin, the commands and `Judge` are its callers.

Start with `evaluation.py`, which follows a sample from its row to its verdict. It calls one module
for each step: `plan`, `ask`, `judge`, `record` and `conclude`.
"""
