"""Runs untrusted code.

`runner.Runner` is what the rest of the program holds. It hands each job to a place, which
`places` chooses. The places on this machine (`supervised`) start a program in the sandbox, the
supervisor (`inside`), which runs the job and keeps it within its limits. The place
`cluster` sends the job to another machine, which does the same.
"""
