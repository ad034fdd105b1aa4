"""The program's values: showing them, listing their members, and evaluating expressions."""
