"""Open shells and factors through the Python API, against the equations in NumPy."""

import re

import numpy as np
import pytest

import cases
import rankmux


@pytest.mark.parametrize(
    ("no", "nv", "kind"),
    [
        ((4, 3), (4, 5), float),
        ((3, 4), (3, 4), complex),
        ((3, 0), (4, 5), float),
        ((4, 2), (0, 3), float),
    ],
)
def test_seeded_tensors(client, no, nv, kind):
    blocks = cases.open_shell(no, nv, kind)
    expected = cases.open_shell_energy(blocks)
    assert abs(expected) > 1e-3 or nv[0] == 0
    with client.tensors(**blocks) as tensors:
        assert tensors.triples().energy == pytest.approx(expected, rel=1e-12)
        parts = [tensors.triples(part=part, parts=5) for part in range(5)]
    assert sum(part.energy for part in parts) == pytest.approx(expected, rel=1e-12)
    assert sum(part.tuples for part in parts) == parts[0].total_tuples


def test_factors_stand_for_their_integrals(client):
    blocks, random = cases.open_shell((3, 2), (4, 5)), np.random.default_rng(1)
    ph = {"a": random.normal(size=(4, 3, 9)), "b": random.normal(size=(5, 2, 9))}
    pp = {"a": random.normal(size=(4, 4, 9)), "b": random.normal(size=(5, 5, 9))}
    built = {
        name: {s + t: np.einsum("acx,bix->abci", left[s], ph[t]) for s, t in blocks.pop(name)}
        for name, left in (("Vpphh", ph), ("Vppph", pp))
    }
    with client.tensors(**blocks, Lpp=pp, Lph=ph) as tensors:
        expected = cases.open_shell_energy(blocks | built)
        assert tensors.triples().energy == pytest.approx(expected, rel=1e-12)
    with pytest.raises(rankmux.InvalidArgument, match="it is built from the factors"):
        client.tensors(**blocks, **built, Lpp=pp, Lph=ph)


def test_bad_blocks_are_refused_by_name(client):
    blocks = cases.open_shell((3, 2), (4, 5))
    for changes, message in [
        ({"Vppph": {"aa": blocks["Vppph"]["aa"]}}, "Vppph (alpha-beta) is missing"),
        ({"Fph": {"a": blocks["Fph"]["a"]}}, "Fph (beta) is missing"),
        ({"Tpphh": {"ba": np.ones((5, 4, 2, 3))}}, "follows from alpha-beta"),
        ({"Tph": {"b": blocks["Tph"]["a"]}}, "Tph has shape (4, 3), and must have (5, n)"),
        ({"Tph": {"up": []}}, "spins is 'up'"),
        ({"ei": {"a": [-1, -1, -1], "b": [-1, 9]}}, "ei (beta)[1] = 9 must lie below"),
        ({"ea": {"a": [1] * 4}}, "ea is missing for beta"),
    ]:
        with pytest.raises(rankmux.InvalidArgument, match=re.escape(message)):
            client.tensors(**blocks | changes)
