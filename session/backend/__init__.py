"""What a debugger must offer the session, and what it may."""
