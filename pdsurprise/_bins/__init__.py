"""Fit bins, count values into them and name them."""
