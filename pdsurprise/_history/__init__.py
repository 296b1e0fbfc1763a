"""A list of batch summaries: how it rolls forward, and what is usual in it."""
