"""The Guard: a history that keeps itself, in a folder with a file for each batch."""
