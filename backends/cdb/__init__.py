"""Windows programs, dumps and kernels, through Microsoft's cdb and kd on pipes."""
