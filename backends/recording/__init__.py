"""The file that a recorder writes. `session/past` answers questions from what is in it."""
