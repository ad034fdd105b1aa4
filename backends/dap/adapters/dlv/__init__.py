"""Go, through Delve."""
