"""How the Python package lives in a process: daemons, signals, threads and forks."""

import signal
import subprocess
import textwrap

import pytest

import rankmux
from user import PYTHON, eventually

# It takes the reference back end an hour or so.
ENDLESS = """
import numpy as np, rankmux
client = rankmux.connect()
tensors = client.empty_tensors(no := 8, nv := 120)
tensors.write("ei", np.zeros(no))
tensors.write("ea", np.ones(nv))
for name in ("Tph", "Tpphh", "Vpphh", "Vhhhp", "Vppph"):
    tensors.write(name, np.ones([nv if index == "p" else no for index in name[1:]]))
tensors.seal()
"""


def start(user, script):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([PYTHON, "-uc", script], env=user.environment, **pipes)


def output_of(user, script, prologue="import os, rankmux\n"):
    outcome = user.run(PYTHON, "-c", prologue + textwrap.dedent(script))
    assert outcome.stderr == ""
    return outcome.stdout.split()


def test_it_takes_the_running_daemon(user):
    with user.daemon() as status:
        assert output_of(user, "print(rankmux.connect().daemon_pid)") == [str(status()["pid"])]


def test_a_daemon_that_it_starts_outlives_it_only_while_in_use(user):
    script = "import rankmux; c = rankmux.connect(); print(c.daemon_pid); input(); "
    script += "print(c.pack([7]).read(), c.daemon_pid)"
    with start(user, script) as first:
        pid = first.stdout.readline()
        with start(user, script) as second:
            assert second.stdout.readline() == pid
            first.kill()
            first.wait()
            assert second.communicate("\n")[0] == "[7.] " + pid
    assert eventually(lambda: not list(user.environment["TMPDIR"].iterdir()))


def test_it_connects_again_while_the_last_daemon_stops(user):
    script = "print(sum(rankmux.connect().pack([i]).read()[0] for i in range(40)))"
    assert output_of(user, script) == ["780.0"]


def test_a_killed_daemon_is_replaced(user):
    script = """
        client = rankmux.connect()
        pack, accumulator = client.pack([7]), client.array(1)
        accumulator.write([1])
        os.kill(client.daemon_pid, 9)
        print(pack.read())
        try:
            accumulator.read()
        except rankmux.DataLost:
            print("lost")"""
    outcome = user.run(PYTHON, "-c", "import os, rankmux" + textwrap.dedent(script))
    assert outcome.stdout.split() == ["[7.]", "lost"]


def test_a_forked_child_leaves_the_session_alone(user):
    script = """
        client = rankmux.connect()
        pack = client.pack([7])
        if os.fork() == 0:
            del pack, client
            print(rankmux.connect().pack([8]).read(), flush=True)
            os._exit(0)
        os.wait()
        print(pack.read())"""
    assert output_of(user, script) == ["[8.]", "[7.]"]


def test_what_cannot_be_had_is_an_exception(temporary, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(rankmux.Unavailable, match=f"no daemon answers in {temporary}"):
        rankmux.connect(directory=temporary, start=False)
    with pytest.raises(rankmux.Unavailable, match="(?i)cuda"):
        rankmux.connect("cuda", directory=temporary)
    with pytest.raises(rankmux.InvalidArgument, match="tpu"):
        rankmux.connect("tpu", directory=temporary)


def test_ctrl_c_cancels_and_the_session_goes_on(user):
    script = """
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)  # Background jobs ignore it.
        signal.alarm(300)  # To fail, and not to hang, if the job goes on.
        try:
            tensors.triples(progress=print)
        except KeyboardInterrupt:
            print(tensors.triples(max_tuples=1).tuples, "after")
            input()"""
    with user.daemon("--backend=reference") as status:
        with start(user, ENDLESS + textwrap.dedent(script)) as python:
            assert float(python.stdout.readline()) < 1
            python.send_signal(signal.SIGINT)
            assert "1 after\n" in python.stdout
            usage = status()["usage"]["triples"]
            python.communicate("\n")
        assert (usage["calls"], usage["failures"], python.returncode) == (2, 1, 0)


def test_calls_release_the_gil(user):
    """Only another thread can let the stopped daemon answer."""
    script = """
        import signal, threading
        client = rankmux.connect()
        pack = client.pack([7])
        os.kill(client.daemon_pid, signal.SIGSTOP)
        threading.Timer(0.2, os.kill, (client.daemon_pid, signal.SIGCONT)).start()
        print(pack.read())"""
    with user.daemon():
        assert output_of(user, script) == ["[7.]"]


def test_another_thread_cancels_and_so_does_dropping(user):
    script = """
        import threading
        tensors.triples_async()
        request = tensors.triples_async()
        threading.Timer(0.1, request.cancel).start()
        try:
            request.wait()
        except rankmux.Cancelled:
            print("cancelled")"""
    with user.daemon("--backend=reference"):
        assert output_of(user, script, ENDLESS) == ["cancelled"]
