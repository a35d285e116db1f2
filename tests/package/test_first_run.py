"""Runs the commands of docs/first-run.md in one shell, and looks for the output that it shows."""

import os
import re
import shutil

import pytest

from user import CHECKOUT, LOCAL_MPI, run

NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]\d+)?")
SEPARATOR = "--- the next command ---"


def steps():
    """Returns each command, with the lines that the page shows below it."""
    found = []
    page = (CHECKOUT / "docs/first-run.md").read_text()
    for block in re.findall(r"```console\n(.*?)```", page, re.DOTALL):
        for line in block.splitlines():
            if line.startswith("$ "):
                found.append(([line[2:]], []))
            elif line.startswith("> "):
                found[-1][0].append(line[2:])
            elif line not in {"", "..."}:
                found[-1][1].append(line)
    return [("\n".join(command), shown) for command, shown in found]


def shape(line):
    return NUMBER.sub("#", line).split()


@pytest.mark.skipif(not shutil.which("micromamba"), reason="the page's commands need micromamba")
def test_the_commands_print_what_the_page_shows(prefix, tmp_path, temporary):
    script = "".join(f"{command}\necho {SEPARATOR}\n" for command, _ in steps())
    cache = os.environ["RANKMUX_CACHE"]
    variables = {"HOME": tmp_path, "TMPDIR": temporary, "CONDA_PKGS_DIRS": cache + "/downloads"}
    # The archive stands in for `./dev install`. test_archive.py finds the same files in both.
    script = script.replace("./dev install ~/rankmux\n", f"cp -a {prefix} ~/rankmux\n")
    # The installers get the real HOME, where their settings are.
    script = re.sub(r"(?m)^(micromamba|pip) ", rf"HOME={os.environ['HOME']} \1 ", script)
    outputs = run(
        "bash", "-ec", "exec 2>&1\n" + script, cwd=tmp_path, env=os.environ | LOCAL_MPI | variables
    ).stdout.split(SEPARATOR)

    for (command, shown), output in zip(steps(), outputs[:-1], strict=True):
        for line in shown:
            alike = [each for each in output.splitlines() if shape(each) == shape(line)]
            assert alike, f"`{command}` does not print {line!r}:\n{output}"
            if "ENERGY|" in line or line.startswith("(T)"):
                assert float(alike[0].split()[-1]) == pytest.approx(
                    float(line.split()[-1]), abs=2e-8
                )
