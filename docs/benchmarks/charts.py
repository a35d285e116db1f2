"""Draws the charts of performance.md from the JSON files of `rankmux bench` beside this script.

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
    svg = ElementTree.Element(
        "svg",
        xmlns="http://www.w3.org/2000/svg",
        width=str(WIDTH),
        height=str(bottom + 24),
        style="font: 12px sans-serif",
    )

    def x_of(value: float) -> float:
        return LEFT + (WIDTH - LEFT - RIGHT) * (math.log10(value) - low) / (high - low)

    def box(x: float, y: float, width: float, height: float, fill: str) -> None:
        place = {"x": x, "y": y, "width": width, "height": height}
        ElementTree.SubElement(svg, "rect", {k: f"{v:.0f}" for k, v in place.items()}, fill=fill)

    def text(x: float, y: float, words: str, anchor: str = "start") -> None:
        place = {"x": f"{x:.0f}", "y": f"{y:.0f}", "text-anchor": anchor}
        ElementTree.SubElement(svg, "text", place).text = words

    box(0, 0, WIDTH, bottom + 24, "white")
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
    ElementTree.indent(svg)
    (FOLDER / f"{name}.svg").write_text(ElementTree.tostring(svg, "unicode") + "\n", "utf-8")


def main() -> None:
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
            f"no = {row['no']}, nv = {row['nv']}",
            [row["tflops"]],
            report["dgemm_tflops"],
            f"{row['tflops']:.1f}",
        )
        for row in report["results"]
    ]
    draw("triples", "TFLOP/s of (T) on an H100", ["rankmux", "cuBLAS DGEMM"], triples)


if __name__ == "__main__":
    main()
