"""The verdict: which signals are read, and which of them fail. Nothing here displays it."""
