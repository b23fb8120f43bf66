"""The objective for numbers, and the kernels that search by it."""
