"""What kernels share: compiling, bits, random numbers and threads."""
