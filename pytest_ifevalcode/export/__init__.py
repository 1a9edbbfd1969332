"""Writes runs and samples in the formats that other tools read, for `ifevalcode export`."""
