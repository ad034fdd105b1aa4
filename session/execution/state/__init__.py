"""What is known of a debugged process: its state, threads, stops and output."""
