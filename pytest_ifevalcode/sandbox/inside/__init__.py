"""The supervisor, which runs in the sandbox, starts each job and keeps it within its limits.

It is sent there as source (`connection` lists the modules), and uses only the standard library.
"""
