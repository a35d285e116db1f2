"""Draws the manual's charts from the JSON files beside this script.

suite.json has the seconds of whole CP2K runs, and the others are from `rankmux bench`.

Usage: charts.py
"""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

FOLDER = Path(__file__).parent
COLOURS = ["#0b63b6", "#e08a1e", "#7a9a3a"]
BOUND_COLOUR = "#444"
WIDTH, LEFT, RIGHT, BAR = 760, 250, 90, 9

LISTS = {
    "H2O-64": "H2O-64",
    "H2O-32-molopt": "H2O-32 MOLOPT",
    "TiO2-48-triclinic": "TiO2-48",
    "H2O-64-8ranks": "H2O-64, 8 ranks",
}
OPERATIONS = {"collocate": "collocate", "integrate": "integrate", "integrate_virial": "with virial"}

RUNS = {
    "H2O-64": "64 waters, MD",
    "H2O-256": "256 waters, OT",
    "w64PBE": "64 waters, PBE",
    "w64SCAN": "64 waters, r2SCAN",
    "w64GAPW": "64 waters, GAPW",
    "Cu144-diag": "144 Cu, diagonalisation",
    "H2O-256-ls": "256 waters, linear scaling",
    "dftb-ls": "2,048 waters, DFTB",
    "RI-MP2": "Ammonia, RI-MP2",
}
KINDS = {
    "grid": ("grid work", "#0b63b6"),
    "dbcsr": ("sparse products", "#e08a1e"),
    "pw": ("FFTs", "#7a9a3a"),
    "xc": ("functional", "#a5499d"),
    "dense": ("dense matrices", "#2fb0b8"),
    "rest": ("the rest of CP2K", "#b5b5b5"),
}


class Canvas:
    def __init__(self, height: int) -> None:
        self._svg = ElementTree.Element(
            "svg",
            xmlns="http://www.w3.org/2000/svg",
            width=str(WIDTH),
            height=str(height),
            style="font: 12px sans-serif",
        )
        self.box(0, 0, WIDTH, height, "white")

    def box(self, x: float, y: float, width: float, height: float, fill: str) -> None:
        place = {"x": x, "y": y, "width": width, "height": height}
        rounded = {key: f"{round(value, 1):g}" for key, value in place.items()}
        ElementTree.SubElement(self._svg, "rect", rounded, fill=fill)

    def text(self, x: float, y: float, words: str, anchor: str = "start") -> None:
        place = {"x": f"{x:.0f}", "y": f"{y:.0f}", "text-anchor": anchor}
        ElementTree.SubElement(self._svg, "text", place).text = words

    def save(self, name: str) -> None:
        ElementTree.indent(self._svg)
        text = ElementTree.tostring(self._svg, "unicode") + "\n"
        (FOLDER / f"{name}.svg").write_text(text, "utf-8")


@dataclass
class Row:
    """A bar for each contender, rankmux first, and a mark for what the hardware allows."""

    label: str
    values: list[float]
    bound: float
    note: str


def load(name: str) -> Any:
    return json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))


def draw(name: str, title: str, legend: list[str], rows: list[Row]) -> None:
    """Writes horizontal bars on a logarithmic axis. The last entry of the legend is the bound."""
    numbers = [number for row in rows for number in [*row.values, row.bound]]
    low, high = math.floor(math.log10(min(numbers))), math.log10(max(numbers))
    pitch = BAR * len(legend) + 2
    top, bottom = 56, 56 + pitch * len(rows)
    canvas = Canvas(bottom + 24)
    box, text = canvas.box, canvas.text

    def x_of(value: float) -> float:
        return LEFT + (WIDTH - LEFT - RIGHT) * (math.log10(value) - low) / (high - low)

    text(LEFT, 18, f"{title}, on a logarithmic scale")
    for i, entry in enumerate(legend):
        is_bound = i == len(legend) - 1
        box(LEFT + 110 * i, 32, 3 if is_bound else 10, 10, BOUND_COLOUR if is_bound else COLOURS[i])
        text(LEFT + 110 * i + 14, 41, entry)
    steps = [1] if high - low > 2 else [1, 2, 5]
    for tick in (step * 10**power for power in range(low, math.ceil(high)) for step in steps):
        if tick <= max(numbers):
            box(x_of(tick), top - 4, 1, bottom - top, "#ddd")
            text(x_of(tick), bottom + 12, f"{tick:,}", "middle")
    for i, row in enumerate(rows):
        y, height = top + pitch * i, BAR * len(row.values)
        text(LEFT - 8, y + height / 2 + 4, row.label, "end")
        for j, value in enumerate(row.values):
            box(LEFT, y + BAR * j, x_of(value) - LEFT, BAR - 1, COLOURS[j])
        box(x_of(row.bound) - 1, y - 1, 3, height + 1, BOUND_COLOUR)
        text(WIDTH - 8, y + height / 2 + 4, row.note, "end")
    canvas.save(name)


def draw_suite(runs: Any) -> None:
    """Writes two stacked bars for each run, on the scale of its time without rankmux."""
    left, length, top, bar, pitch = 180, 440, 56, 13, 36
    canvas = Canvas(top + pitch * len(runs))
    canvas.text(20, 18, "Where the time goes: CP2K alone (upper bar), and with rankmux on an H100")
    x = 20.0
    for label, colour in KINDS.values():
        canvas.box(x, 31, 10, 10, colour)
        canvas.text(x + 14, 40, label)
        x += 34 + 6.5 * len(label)
    for i, run in enumerate(runs):
        y, plain, served = top + pitch * i, run["plain"], run["served"]
        canvas.text(left - 8, y + bar + 4, RUNS[run["input"]], "end")
        for row, times in enumerate((plain, served)):
            rest = times["seconds"] - sum(times.get(kind, 0) for kind in KINDS)
            x = left
            for kind, (_, colour) in KINDS.items():
                width = length * times.get(kind, rest) / plain["seconds"]
                canvas.box(x, y + row * bar, width, bar - 1, colour)
                x += width
            canvas.text(x + 5, y + row * bar + 10, f"{times['seconds']:.1f} s")
        gain = plain["seconds"] / served["seconds"]
        canvas.text(WIDTH - 8, y + bar + 4, f"{gain:.1f} times", "end")
    canvas.save("suite")


def main() -> None:
    draw_suite(load("suite"))

    grid = [
        Row(
            f"{label}, {OPERATIONS[row['operation']]}",
            [row["rankmux_ms"], row["peer_ms"]],
            max(row["arithmetic_floor_ms"], row["bus_floor_ms"]),
            f"{row['speedup']:.1f} times",
        )
        for name, label in LISTS.items()
        for row in load(name)["results"]
        if row["operation"] in OPERATIONS
    ]
    draw("grid", "Milliseconds for a grid call on an H100", ["rankmux", "CP2K CUDA", "floor"], grid)

    multiply = [
        Row(
            row["workload"].removesuffix(" deep"),
            [row["rankmux_gflops"], row["peer_gflops"], row["cublas_gflops"]],
            row["roof_gflops"],
            f"{row['speedup']:.1f} times",
        )
        for row in load("multiply")["kernels"]
        if row["workload"].endswith(" deep")
    ]
    legend = ["rankmux", "CP2K CUDA", "cuBLAS", "roof"]
    draw("multiply", "GFLOP/s of block products on an H100", legend, multiply)

    report = load("triples")
    triples = [
        Row(
            "no = "
            + " and ".join(str(no) for no in (row["no"], row["no_beta"]) if no)
            + f", nv = {row['nv']}",
            [row["tflops"]],
            report["dgemm_tflops"],
            f"{row['tflops']:.1f}",
        )
        for row in report["results"]
    ]
    draw("triples", "TFLOP/s of (T) on an H100", ["rankmux", "cuBLAS DGEMM"], triples)


if __name__ == "__main__":
    main()
