"""C, C++, Rust, Swift and Windows dumps, through lldb-dap."""
