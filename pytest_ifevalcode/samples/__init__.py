"""A team's samples and rule files, and the loading of any data set."""
