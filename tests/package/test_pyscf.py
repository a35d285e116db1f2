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
from pyscf.cc.bccd import bccd_kernel_

import rankmux
from user import MPIRUN, PYTHON, eventually

WATER = "O 0 0 0.1173; H 0 0.7572 -0.4692; H 0 -0.7572 -0.4692"
HYDROXYL = "O 0 0 0; H 0 0 0.97"


def molecule(atom=WATER, basis="6-31g", **options):
    return gto.M(atom=atom, basis=basis, verbose=0, **options)


def tight(mean_field):
    return mean_field.run(conv_tol=1e-13, conv_tol_grad=1e-9)


@pytest.fixture(scope="module")
def water():
    return tight(scf.RHF(molecule()))


def assert_as_pyscf(client, mycc, *arguments, is_diagonal=True):
    expected = mycc.ccsd_t(*arguments)
    assert expected < -1e-7
    with (
        warnings.catch_warnings(action="error", category=RuntimeWarning)
        if is_diagonal
        else pytest.warns(RuntimeWarning, match="far from diagonal")
    ):
        energy = rankmux.pyscf.ccsd_t(mycc, *arguments, client=client, strict=True)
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


@pytest.mark.parametrize(("atom", "spin"), [(WATER, 0), (HYDROXYL, 1)])
def test_density_fitting_sends_only_the_factors(client, monkeypatch, atom, spin):
    mycc = cc.CCSD(scf.HF(molecule(atom, spin=spin)).density_fit().run(), frozen=1).run()
    eris = mycc.ao2mo()
    expected = mycc.ccsd_t(eris=eris)
    monkeypatch.setattr(type(eris), "get_ovvv", None)
    for given in (None, eris):
        energy = rankmux.pyscf.ccsd_t(mycc, eris=given, client=client, strict=True)
        assert energy == pytest.approx(expected, abs=1e-11)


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


def test_a_level_shift_leaves_a_fock_term(client):
    stretched = scf.RHF(molecule("H 0 0 0; F 0 0 2.5")).run(level_shift=0.3, max_cycle=300)
    assert_as_pyscf(client, cc.CCSD(stretched, frozen=1).run())


def test_a_solvent(client):
    assert_as_pyscf(client, scf.RHF(molecule()).PCM().run().CCSD().run())


def test_a_fitted_scf_under_exact_ccsd(client):
    assert_as_pyscf(client, cc.CCSD(scf.RHF(molecule()).density_fit().run().undo_df()).run())


def test_brueckner_orbitals(client, water):
    assert_as_pyscf(client, bccd_kernel_(cc.CCSD(water.copy()).run(), verbose=0))


def test_kohn_sham_and_localised_orbitals_get_a_warning(client, water):
    localised = water.mo_coeff.copy()
    localised[:, :5] = lo.cholesky_mos(localised[:, :5])
    for orbitals in (dft.RKS(water.mol, xc="b3lyp").run().mo_coeff, localised):
        mycc = cc.CCSD(water, mo_coeff=orbitals).run(max_cycle=3)
        assert_as_pyscf(client, mycc, is_diagonal=False)


def test_qcisd(client, water):
    mycc = cc.QCISD(water, frozen=1).run()
    for function in (rankmux.pyscf.qcisd_t, rankmux.pyscf.ccsd_t):
        assert function(mycc, client=client, strict=True) == pytest.approx(
            mycc.qcisd_t(), abs=1e-11
        )


@pytest.mark.parametrize(
    ("atom", "basis", "spin", "frozen"),
    [
        (HYDROXYL, "6-31g", 1, None),
        (HYDROXYL, "6-31g", 1, [[0, 1, 10], [0]]),
        ("O", "cc-pvdz", 2, 1),
        ("N", "cc-pvdz", 3, 2),  # It has no beta electron to correlate.
        ("Li", "cc-pvdz", 1, None),
    ],
)
def test_open_shells(client, atom, basis, spin, frozen):
    mycc = cc.CCSD(scf.UHF(molecule(atom, basis, spin=spin)).run(), frozen=frozen).run()
    assert_as_pyscf(client, mycc)
    assert_as_pyscf(client, mycc, None, None, cc.uccsd._make_eris_outcore(mycc))


def test_a_restricted_open_shell(client):
    mycc = cc.CCSD(scf.ROHF(molecule(HYDROXYL, spin=1)).run()).run()
    assert_as_pyscf(client, mycc, is_diagonal=False)


def test_one_electron_has_no_triples(client):
    mycc = cc.CCSD(scf.UHF(molecule("H", spin=1)).run()).run()
    assert rankmux.pyscf.ccsd_t(mycc, client=client, strict=True) == 0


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


def test_bad_arguments_raise(client, water):
    done = cc.CCSD(water).run()
    for arguments, reason in [
        ([cc.CCSD(water)], "run it first"),
        ([water], "mycc is a RHF"),
        ([done, done.t1.T], "t1 has shape"),
        ([done, done.t1 * np.nan], "must be finite"),
    ]:
        with pytest.raises(rankmux.InvalidArgument, match=reason):
            rankmux.pyscf.ccsd_t(*arguments, client=client)


def test_pyscf_does_what_rankmux_lacks(client, water):
    general = cc.CCSD(water.to_ghf()).run()
    inverted = cc.CCSD(water, mo_coeff=water.mo_coeff[:, [0, 1, 2, 3, 12, *range(4, 12)]])
    inverted.t1, inverted.t2 = inverted.init_amps()[1:]
    for mycc, reason in [(general, "GCCSD"), (inverted, "not below all virtual")]:
        with pytest.warns(RuntimeWarning, match=reason + ".*PySCF computes"):
            energy = rankmux.pyscf.ccsd_t(mycc, client=client)
        assert energy == pytest.approx(mycc.ccsd_t(), abs=1e-13)
        with pytest.raises(rankmux.Unimplemented, match=reason):
            rankmux.pyscf.ccsd_t(mycc, client=client, strict=True)


@pytest.mark.parametrize(("atom", "spin"), [(WATER, 0), ("N 0 0 0; H 0 .8 .6; H 0 -.8 .6", 1)])
def test_a_checkpoint_outlasts_an_interrupt_and_a_new_ccsd(client, tmp_path, atom, spin):
    def interrupt(fraction):
        if fraction > 0.5:
            raise KeyboardInterrupt

    mean_field = scf.HF(molecule(atom, spin=spin)).run()
    options, fractions = {"client": client, "checkpoint": tmp_path / "triples.json"}, []
    with pytest.raises(KeyboardInterrupt):
        rankmux.pyscf.ccsd_t(cc.CCSD(mean_field).run(), progress=interrupt, **options)
    mean_field.mo_coeff = np.asarray(mean_field.mo_coeff) * (-1) ** np.arange(mean_field.mol.nao)
    mycc = cc.CCSD(mean_field).run()
    energy = rankmux.pyscf.ccsd_t(mycc, progress=fractions.append, **options)
    assert energy == pytest.approx(mycc.ccsd_t(), abs=1e-11)
    assert min(fractions) > 0.45 and fractions[-1] == 1

    saved = options["checkpoint"].read_text()
    assert saved.startswith('{"rankmux_pyscf_checkpoint": 1, "tuples": ')
    with pytest.raises(rankmux.InvalidArgument, match="belongs to another job"):
        rankmux.pyscf.ccsd_t(cc.CCSD(mean_field, frozen=1).run(), **options)
    assert options["checkpoint"].read_text() == saved
    for text, reason in [(saved[:50], "no checkpoint"), (saved.replace("1", "2", 1), "version 2")]:
        options["checkpoint"].write_text(text)
        with pytest.raises(rankmux.InvalidArgument, match=reason):
            rankmux.pyscf.ccsd_t(mycc, **options)


def test_each_device_computes_a_part(user, water, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(user.environment["TMPDIR"]))
    monkeypatch.setenv("RANKMUX_DEVICES", "cpu,reference")
    mycc = cc.CCSD(water).run()
    with user.daemon("--backend=cpu") as status, user.daemon("--backend=reference"):
        assert eventually(lambda: len(status()["daemons"]) == 2)
        assert_as_pyscf(None, mycc)
        assert [daemon["usage"]["triples"]["calls"] for daemon in status()["daemons"]] == [1, 1]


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
        general = cc.CCSD(water.to_ghf(), frozen=2).run() if comm.rank == 0 else None
        assert abs(rankmux.pyscf.ccsd_t(general, comm=comm) - energy) < 1e-7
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
    with pytest.raises(rankmux.Unavailable):
        rankmux.pyscf.ccsd_t(mycc, strict=True)
