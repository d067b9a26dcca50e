"""Two cheaper kinds of kernel, for functions that pass many arrays around and make none."""

from measures.jit import kernel

lean_kernel = kernel(_nrt=False, no_cfunc_wrapper=True)
"""Counts no references to its arrays, which would cost more than its work."""

inner_kernel = kernel(_nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True)
"""The same, for calls from other kernels alone. It compiles sooner."""
