"""What a debugged program imports: `set_trace`, the stand-in for pdb, and the pytest plugin."""
