"""`descbench check`: trying a plugin against its contract and its claims."""
