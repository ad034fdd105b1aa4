"""C, C++, Rust, Fortran and more, through gdb."""
