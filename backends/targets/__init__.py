"""What is to be debugged: finding and checking programs, running processes and dumps."""
