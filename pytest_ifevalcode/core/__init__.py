"""The types, errors and settings that all else shares. It imports nothing else of ours."""
