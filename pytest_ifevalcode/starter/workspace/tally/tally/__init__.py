"""Shares a group's expenses."""
