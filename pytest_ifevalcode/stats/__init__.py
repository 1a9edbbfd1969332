"""Metrics, comparisons and the gate."""
