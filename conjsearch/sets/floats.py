"""Small operations on float arrays, which several sets and the shrinking of witnesses share."""

import numpy as np

NOISE = 1e-15  # what a change of basis leaves in place of a 0, beside entries of size 1


def adjoint(matrices: np.ndarray) -> np.ndarray:
    return matrices.conj().swapaxes(-1, -2)


def divided(array: np.ndarray, by: np.ndarray) -> np.ndarray:
    """The quotient, where the divisor is positive."""
    return array / np.where(by > 0, by, 1)


def nearest_isometry(matrix: np.ndarray) -> np.ndarray:
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return left @ right


def largest(*arrays: np.ndarray) -> float:
    """The size of the largest entry, or 1 if all are 0."""
    return max(float(np.abs(array).max(initial=0)) for array in arrays) or 1.0


def lifts(sizes: np.ndarray, power: float) -> np.ndarray | None:
    """Factors that raise the sizes' shares of the largest to a power, if they are widely spread."""
    shares = np.where(sizes > 0, sizes / largest(sizes), 1)
    return shares ** (power - 1) if shares.min() < 1e-2 else None


def without_tiny(array: np.ndarray, share: float) -> np.ndarray:
    """Put 0 for every real or imaginary part below this share of the largest entry."""
    floor = share * largest(array)
    real, imaginary = (np.where(np.abs(part) < floor, 0, part) for part in (array.real, array.imag))
    return np.asarray(real + 1j * imaginary) if np.iscomplexobj(array) else real
