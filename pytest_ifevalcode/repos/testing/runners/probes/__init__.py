"""Code that is sent to the sandbox and loaded into a repository's test runner.

Its Python must run on 3.6, and its JavaScript on Node 14.
"""
