"""Where replies come from: a provider, a team's own model, a file, or the data set."""
