"""What the console, the keys and the palette offer, declared once in `table`."""
