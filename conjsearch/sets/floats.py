"""Small operations on float arrays, which several sets and the shrinking of witnesses share."""

import numpy as np


def adjoint(matrices: np.ndarray) -> np.ndarray:
    return matrices.conj().swapaxes(-1, -2)


def divided(array: np.ndarray, by: np.ndarray) -> np.ndarray:
    """The quotient, where the divisor is positive."""
    return array / np.where(by > 0, by, 1)


def nearest_isometry(matrix: np.ndarray) -> np.ndarray:
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return left @ right


def are_small(values: np.ndarray, share: float) -> np.ndarray:
    return (values > 0) & (values < share * values.max())


def without_tiny(array: np.ndarray, share: float) -> np.ndarray:
    """Put 0 for every real or imaginary part below this share of the largest entry."""
    floor = share * np.abs(array).max(initial=0)
    real, imaginary = (np.where(np.abs(part) < floor, 0, part) for part in (array.real, array.imag))
    return np.asarray(real + 1j * imaginary) if np.iscomplexobj(array) else real
