"""rankmux.pyscf against PySCF itself."""

import contextlib
import gc
import os
import signal
import textwrap
import warnings

import numpy as np
import pytest
from pyscf import cc, dft, gto, lo, scf

import rankmux
from user import MPIRUN, PYTHON

WATER = "O 0 0 0.1173; H 0 0.7572 -0.4692; H 0 -0.7572 -0.4692"


def molecule(atom=WATER, basis="6-31g", **options):
    return gto.M(atom=atom, basis=basis, verbose=0, **options)


def tight(mean_field):
    return mean_field.run(conv_tol=1e-13, conv_tol_grad=1e-9)


@pytest.fixture(scope="module")
def water():
    return tight(scf.RHF(molecule()))


def assert_as_pyscf(client, mycc, *arguments):
    expected = mycc.ccsd_t(*arguments)
    assert expected < -1e-6
    energy = rankmux.pyscf.ccsd_t(mycc, *arguments, client=client)
    assert energy == pytest.approx(expected, abs=1e-11)


@pytest.mark.parametrize("frozen", [None, 1, [0, 2, 11]])
def test_frozen_orbitals(client, water, frozen):
    mycc = cc.CCSD(water, frozen=frozen).run()
    amplitudes = mycc.t1.copy(), mycc.t2.copy()
    rankmux.pyscf.ccsd_t(mycc, client=client)
    assert np.array_equal(mycc.t1, amplitudes[0]) and np.array_equal(mycc.t2, amplitudes[1])
    assert_as_pyscf(client, mycc)


def test_given_amplitudes_and_integrals(client, water):
    mycc = cc.CCSD(water).run()
    assert_as_pyscf(client, mycc, 2 * mycc.t1, 3 * mycc.t2, mycc.ao2mo())


def test_integrals_on_disk(client, water):
    mycc = cc.CCSD(water).run()
    assert_as_pyscf(client, mycc, None, None, cc.ccsd._make_eris_outcore(mycc))


def test_density_fitting(client):
    assert_as_pyscf(client, cc.CCSD(tight(scf.RHF(molecule()).density_fit())).run())


def test_symmetry_and_degenerate_orbitals(client):
    nitrogen = molecule("N 0 0 0; N 0 0 1.1", symmetry=True)
    assert_as_pyscf(client, cc.CCSD(tight(scf.RHF(nitrogen)), frozen=2).run())


def test_complex_orbitals(client, water):
    real = cc.CCSD(water).run()
    phases = np.exp(1j * np.arange(real.nmo))
    h, p = phases[: real.nocc], phases[real.nocc :].conj()
    mycc = cc.rccsd.RCCSD(water, mo_coeff=water.mo_coeff * phases)
    mycc.t1 = np.einsum("ia,i,a->ia", real.t1, h, p)
    mycc.t2 = np.einsum("ijab,i,j,a,b->ijab", real.t2, h, h, p, p)
    orbitals = (mycc.mo_coeff.conj(), mycc.mo_coeff) * 2
    all_eris = np.einsum("pqrs,pi,qj,rk,sl", water.mol.intor("int2e"), *orbitals, optimize=True)
    eris = cc.rccsd._make_eris_incore(mycc, ao2mofn=lambda _: all_eris)
    energy = rankmux.pyscf.ccsd_t(mycc, eris=eris, client=client)
    assert energy == pytest.approx(real.ccsd_t(), abs=1e-11)


def test_the_default_scf_threshold_is_enough(client):
    mycc = cc.CCSD(scf.RHF(molecule()).run()).run()
    assert rankmux.pyscf.ccsd_t(mycc, client=client) == pytest.approx(mycc.ccsd_t(), abs=1e-9)


def test_two_electrons_have_no_triples(client):
    mycc = cc.CCSD(scf.RHF(molecule("H 0 0 0; H 0 0 0.74")).run()).run()
    assert rankmux.pyscf.ccsd_t(mycc, client=client) == pytest.approx(0, abs=1e-14)


def test_progress(client, water, capsys):
    mycc, fractions = cc.CCSD(water).run(), []
    rankmux.pyscf.ccsd_t(mycc, client=client, progress=fractions.append)
    rankmux.pyscf.ccsd_t(mycc, client=client)
    assert (fractions[-1], capsys.readouterr().err) == (1, "")
    rankmux.pyscf.ccsd_t(mycc, client=client, progress=True)
    assert "#] 100%" in capsys.readouterr().err


def test_refusals(client, water):
    radical = molecule("O 0 0 0; H 0 0 0.97", "sto-3g", spin=1)
    localised = water.mo_coeff.copy()
    localised[:, :5] = lo.cholesky_mos(localised[:, :5])
    kohn_sham = dft.RKS(water.mol).run().mo_coeff
    for mycc, reason in [
        (cc.CCSD(scf.UHF(radical).run()), "UCCSD is for open shells"),
        (cc.CCSD(scf.ROHF(radical).run()), "UCCSD is for open shells"),
        (cc.CCSD(water, mo_coeff=localised).run(max_cycle=1), "not canonical Hartree-Fock"),
        (cc.CCSD(water, mo_coeff=kohn_sham).run(max_cycle=1), "not canonical Hartree-Fock"),
        (cc.CCSD(water), "run it first"),
        (water, "mycc is a RHF"),
    ]:
        with pytest.raises(rankmux.InvalidArgument, match=reason):
            rankmux.pyscf.ccsd_t(mycc, client=client)


def test_ranks_on_two_nodes(user):
    """Each pair of ranks has a folder for its sockets, and so a daemon, as a node would."""
    script = f"""
        import os, subprocess, json
        from mpi4py import MPI
        from pyscf import cc, gto, scf
        import rankmux

        comm = MPI.COMM_WORLD
        os.environ["RANKMUX_DIR"] = os.environ["TMPDIR"] + f"/rankmux-{{comm.rank // 2}}"
        client = rankmux.connect()
        water = scf.RHF(gto.M(atom="{WATER}", basis="6-31g", verbose=0)).run(conv_tol_grad=1e-9)
        mycc = cc.CCSD(water, frozen=1)
        try:
            rankmux.pyscf.ccsd_t(mycc, comm=comm)
        except rankmux.InvalidArgument as error:
            refusal = str(error)
        energy = rankmux.pyscf.ccsd_t(mycc.run() if comm.rank == 0 else None, comm=comm)
        status = subprocess.check_output([rankmux.PREFIX / "bin/rankmux", "status", "--json"])
        reports = comm.gather((energy, refusal, json.loads(status)))
        if comm.rank == 0:
            assert len({{status["pid"] for _, _, status in reports}}) == 2
            for their_energy, refusal, status in reports:
                assert their_energy == energy and "run it first" in refusal
                assert status["usage"]["triples"]["calls"] == 1
            print(energy - mycc.ccsd_t())"""
    output = user.run(*MPIRUN, 4, PYTHON, "-m", "mpi4py", "-c", textwrap.dedent(script)).stdout
    assert float(output) == pytest.approx(0, abs=1e-11)


@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGKILL])
@pytest.mark.parametrize("has_launcher", [True, False])
def test_a_signal_to_the_daemon_costs_no_job(user, water, monkeypatch, number, has_launcher):
    monkeypatch.setenv("TMPDIR", str(user.environment["TMPDIR"]))
    mycc = cc.CCSD(water).run()
    eris = mycc.ao2mo()
    expected, get_ovvv = mycc.ccsd_t(eris=eris), eris.get_ovvv

    with contextlib.nullcontext() if has_launcher else user.daemon():
        client = rankmux.connect()
        targets = [client.daemon_pid]

        def signal_and_get(*slices):
            while targets:
                os.kill(targets.pop(), number)
            return get_ovvv(*slices)

        monkeypatch.setattr(eris, "get_ovvv", signal_and_get)
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            energy = rankmux.pyscf.ccsd_t(mycc, eris=eris, client=client)
        client.close()
    gc.collect()
    assert not targets and energy == pytest.approx(expected, abs=1e-11)


def test_pyscf_does_the_work_if_no_daemon_can(water, monkeypatch):
    monkeypatch.setenv("RANKMUX_DIR", "/no/such/folder")
    mycc = cc.CCSD(water).run()
    with pytest.warns(RuntimeWarning, match="/no/such/folder.*PySCF computes"):
        assert rankmux.pyscf.ccsd_t(mycc) == pytest.approx(mycc.ccsd_t(), abs=1e-13)
