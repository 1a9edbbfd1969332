"""Repositories: their snapshots, the edits made to them, their tests, and their history."""
