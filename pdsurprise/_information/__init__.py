"""What each column tells about a target."""
