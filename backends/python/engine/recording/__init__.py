"""The recorder: it rewrites the program's code so that probes log what the code does."""
