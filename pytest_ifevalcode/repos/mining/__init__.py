"""Makes repository samples from what a repository already holds: its manifests and its history."""
