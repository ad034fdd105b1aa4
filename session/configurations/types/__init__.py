"""What the keys of each type of configuration mean."""
