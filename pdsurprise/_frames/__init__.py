"""From frames, keys and chunks to columns, summaries and counts."""
