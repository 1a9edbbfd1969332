"""Rules on what an agent did, judged by the programs that it ran and the files that it changed."""
