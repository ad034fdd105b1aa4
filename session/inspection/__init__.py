"""Reading a stopped program: its frames, its values and the machine below them."""
