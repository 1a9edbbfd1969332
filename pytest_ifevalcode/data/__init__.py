"""Reading, fetching and storing files."""
