"""Where the drift is: the values of a key that hold it."""
