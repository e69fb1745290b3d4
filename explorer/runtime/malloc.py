"""Returns freed memory to the operating system, which glibc does only on request."""

import ctypes
import gc
import sys

_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None
# From malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def release_memory() -> None:
    """Collect garbage, and return free heap memory to the system."""
    gc.collect()
    if trim := getattr(_LIBC, "malloc_trim", None):
        trim(0)


def release_large_arrays_at_once() -> None:
    """Map large blocks separately. Otherwise outgrown arrays add 150 MB to a huge model's peak."""
    if mallopt := getattr(_LIBC, "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 4 << 20)
        mallopt(_M_TRIM_THRESHOLD, 16 << 20)
