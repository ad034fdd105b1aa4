"""The code for each adapter, which finds it, starts it and corrects its quirks."""
