"""Moving programs, and knowing where they are."""
