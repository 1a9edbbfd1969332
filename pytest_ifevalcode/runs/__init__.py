"""A run, and the file that holds it."""
