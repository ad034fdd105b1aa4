"""What is particular to each adapter: finding it, starting it, and its quirks."""
