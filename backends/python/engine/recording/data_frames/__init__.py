"""What is kept of an array, a data frame or a series. Each library is read by a file of its own."""
