"""Rules on what an agent did, read from its transcript."""
