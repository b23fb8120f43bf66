"""The objective for classes, and the kernels that search by it."""
