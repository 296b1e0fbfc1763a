"""What was expected: bins and counts from rows, a table or a distribution."""
