"""A closer look at a failure. `clues` gathers all of it, and `search` finds a segment to blame."""
