"""Each gives a verdict on a submission."""
