"""Columns without their dtypes, single values, and the array kernels that count them."""
