"""Every option, declared once. pytest's options, the ini keys and the commands' flags come from it.

`settings.py` declares the options in their groups, `values.py` parses what people type, and
`sources.py` reads them from a command line and an ini file.
"""
