"""The observers of each library. None of them runs before the program imports its library."""
