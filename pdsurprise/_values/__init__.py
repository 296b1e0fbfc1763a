"""From pandas columns to plain values. The only layer that knows dtypes."""
