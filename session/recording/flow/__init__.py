"""Where a value came from: the write that reached a read, an argument, an operand, an item."""
