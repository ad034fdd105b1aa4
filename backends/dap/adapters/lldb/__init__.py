"""C, C++, Rust, Swift and minidumps, through lldb-dap."""
