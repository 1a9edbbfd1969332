"""The options. pytest's flags, the ini keys and the commands' flags all come from one table.

`options.py` has that table, `values.py` parses what people type, `sources.py` reads it from a
command line or an ini file, and `settings.py` holds the result in typed groups.
"""
