"""What observed data is compared with, and how it is fitted."""
