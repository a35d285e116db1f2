"""Sparse products from Python, against SciPy and NumPy."""

import re

import numpy as np
import pytest
import scipy.sparse

import rankmux


def random_bsr(seed, blocks, blocksize, kind=scipy.sparse.bsr_array):
    random = np.random.default_rng(seed)
    mask = np.kron(random.random(blocks) < 0.4, np.ones(blocksize))
    return kind(mask * random.normal(size=mask.shape), blocksize=blocksize)


def assert_close(given, wanted):
    np.testing.assert_allclose(given.toarray(), wanted.toarray(), rtol=0, atol=1e-12)


@pytest.mark.parametrize("kind", [scipy.sparse.bsr_array, scipy.sparse.bsr_matrix])
def test_bsr_goes_in_and_comes_out(client, kind):
    a, b = random_bsr(1, (7, 9), (3, 5), kind), random_bsr(2, (9, 4), (5, 2), kind)
    c = random_bsr(3, (7, 4), (3, 2), kind)
    before = c.copy()
    result = client.sparse_multiply(a, b, c, alpha=-2, beta=0.5)
    assert type(result) is kind and result.blocksize == (3, 2) and result.has_canonical_format
    assert_close(result, -2 * a @ b + 0.5 * c)
    assert_close(c, before)
    assert_close(client.sparse_multiply(b, a, transpose_a=True, transpose_b=True), b.T @ a.T)


def test_other_formats_and_types_are_converted(client):
    a = scipy.sparse.csr_array(np.array([[1, 0], [2, 3]], np.int16))
    assert_close(client.sparse_multiply(a, a.tocoo()), a @ a)
    twice = scipy.sparse.bsr_array((np.ones((2, 1, 1)), [0, 0], [0, 2]), shape=(1, 1))
    assert client.sparse_multiply(twice, twice).toarray() == [[4]]
    empty = scipy.sparse.bsr_array((6, 6), blocksize=(2, 2))
    assert client.sparse_multiply(empty, empty).nnz == 0


def test_filter_limits_and_retained_sparsity(client):
    a = scipy.sparse.bsr_array(np.array([[1, 1e-9], [0, 2]]), blocksize=(1, 1))
    assert client.sparse_multiply(a, a).nnz == 3
    assert client.sparse_multiply(a, a, filter_eps=1e-6).nnz == 2
    assert client.sparse_multiply(a, a, rows=(1, 2)).toarray().tolist() == [[0, 0], [0, 4]]
    corner = scipy.sparse.csr_array(np.array([[5.0, 0], [0, 0]]))
    kept = client.sparse_multiply(a, a, corner, retain_sparsity=True)
    assert kept.toarray().tolist() == [[6, 0], [0, 0]]


def test_blocks_of_mixed_sizes_with_a_symmetry(client):
    sizes = [2, 1]
    a = rankmux.SparseMatrix(sizes, sizes, [(0, 1), (0, 0)], [3, 0, 1, 2, 2, 4], "symmetric")
    result = client.sparse_multiply(a, a, rankmux.SparseMatrix(sizes, sizes, symmetry="symmetric"))
    assert result.symmetry == "symmetric"
    assert result.blocks.tolist() == [[0, 0], [0, 1], [1, 1]]
    assert result.values.tolist() == [14, 10, 10, 20, 3, 6, 9]
    assert result.flops == 36


@pytest.mark.parametrize(
    ("b", "options", "message"),
    [
        (np.eye(2), {}, "b is a ndarray, and must be a SparseMatrix or one of SciPy's"),
        (
            scipy.sparse.eye_array(3),
            {},
            "the columns of op(a) and the rows of op(b) have different",
        ),
        (scipy.sparse.eye_array(2, dtype=complex), {}, "b has"),
        (rankmux.SparseMatrix([1, 1], [1], [(2, 0)], [1]), {}, "b: block 0 is at (2, 0), outside"),
        (rankmux.SparseMatrix([1, 1], [1], symmetry="S"), {}, "b.symmetry is 'S'"),
        (scipy.sparse.eye_array(2), {"rules": "cp2k"}, "rules is 'cp2k'"),
        (scipy.sparse.eye_array(2), {"inner": (1, 1)}, "inner is (1, 1), which is no range"),
        (scipy.sparse.eye_array(2), {"filter_eps": -1}, "filter_eps is -1"),
    ],
)
def test_bad_arguments_are_named(client, b, options, message):
    with pytest.raises(rankmux.InvalidArgument, match=re.escape(message)):
        client.sparse_multiply(scipy.sparse.eye_array(2), b, **options)
