"""The breakpoints that users ask for, and keeping each process supplied with them."""
