"""A reference that keeps its slices: learning one, and rolling it forward."""
