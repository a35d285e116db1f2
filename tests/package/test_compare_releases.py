"""The maintainers' script that compares a source tree of CP2K with the known releases."""

import shutil

import pytest

from user import CHECKOUT, PYTHON, run

HEADER = "// A comment.\nvoid grid_cpu_free_task_list(grid_cpu_task_list *list);\n"
MODULE = """
FUNCTION xc_exc_calc(rho, & ! A comment.
                     tau) RESULT(energy)
   REAL(KIND=dp), INTENT(IN) :: rho, tau
   INTEGER :: local
END FUNCTION
"""


@pytest.fixture
def compare(tmp_path):
    """Compares a made-up tree with the one above, which is the last release of a copied table."""
    shim = shutil.copytree(CHECKOUT / "client/cp2k", tmp_path / "shim")
    (tmp_path / "src").mkdir()
    (tmp_path / "src/cp2k_info.F").touch()

    def call(*flags, header=HEADER, module=MODULE, status=0):
        (tmp_path / "src/grid.h").write_text(header)
        (tmp_path / "src/xc.F").write_text(module)
        return run(PYTHON, shim / "releases/compare.py", tmp_path, *flags, status=status).stdout

    call("--record=2099.1")
    return call


def test_comments_and_bodies_do_not_count(compare):
    module = MODULE.replace("local", "other").replace("A comment", "Another").lower()
    assert "Xc: as in 2099.1" in compare(header=HEADER.replace("A comment", "B"), module=module)


def test_arguments_do(compare):
    output = compare(header=HEADER.replace(");", ", int more);"), status=1)
    assert "grid_cpu_free_task_list differs from 2099.1" in output
    assert "Xc: as in 2099.1" in output
    assert "xc_exc_calc differs" in compare(module=MODULE.replace("=dp", "=sp"), status=1)
    assert "xc_exc_calc has gone" in compare(module="", status=1)
