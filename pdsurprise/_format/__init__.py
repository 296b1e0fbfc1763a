"""The saved form of a profile or a check."""
