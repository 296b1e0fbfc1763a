"""From columns, segments and slices to scores and a Report."""
