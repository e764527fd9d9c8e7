import json
from pathlib import Path

import mpmath
import numpy as np
import pytest
from sklearn.datasets import load_iris


class Oracle:
    """The definitions, written out at 120 digits."""

    @staticmethod
    def effective_number(values, weights, q):
        pairs = [(x, w) for x, w in zip(values, weights, strict=True) if w]
        if mpmath.isinf(q):
            return 1 / (max if q > 0 else min)(x for x, _ in pairs)
        if q == 1:
            return mpmath.exp(-sum(w * mpmath.log(x) for x, w in pairs))
        return sum(w * x ** (q - 1) for x, w in pairs) ** (1 / (1 - mpmath.mpf(q)))

    @staticmethod
    def weights(p, size):
        p = [mpmath.mpf(w) for w in ([1] * size if p is None else p)]
        return [w / sum(p) for w in p]

    @classmethod
    def lcr(cls, z, q, p=None):
        with mpmath.workdps(120):
            p = cls.weights(p, len(z))
            ordinariness = mpmath.matrix(np.asarray(z).tolist()) * mpmath.matrix(p)
            return cls.effective_number(list(ordinariness), p, mpmath.mpf(q))

    @classmethod
    def vendi(cls, z, q, p=None):
        with mpmath.workdps(120):
            root = mpmath.diag([mpmath.sqrt(w) for w in cls.weights(p, len(z))])
            matrix = root * mpmath.matrix(np.asarray(z).tolist()) * root
            values = [x for x in mpmath.eigsy(matrix, eigvals_only=True) if abs(x) > 1e-100]
            return mpmath.re(cls.effective_number(values, values, mpmath.mpf(q)))


@pytest.fixture(scope="session")
def oracle():
    return Oracle


@pytest.fixture(scope="session")
def known():
    return json.loads((Path(__file__).parents[1] / "data" / "scores.json").read_text())


@pytest.fixture(scope="session")
def iris():
    bunch = load_iris(as_frame=True)
    return bunch.data.assign(species=bunch.target_names[bunch.target])


@pytest.fixture
def save(tmp_path):
    def write(text, name="data.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return str(tmp_path / name)

    return write
