"""A rule set for two files that have none, found from their values."""
