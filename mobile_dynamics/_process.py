"""Process-wide settings that must be made before NumPy is imported."""

import os


def use_one_blas_thread() -> None:
    """Our matrices are tiny: further BLAS threads would only spin. The user's setting wins."""
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
