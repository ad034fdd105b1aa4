"""What variables and objects held at any time: their birth, plus what was done to them."""
