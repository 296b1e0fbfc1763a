"""What can be wrong with data. Each signal says how it is read, on which scale, and in words."""
