"""Seeded inputs for the benchmark: wheel names in several shapes, catalogs in each format, and wheels."""

import json
import random
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path

HOST = "https://wheels.example/"
LABELS = ["cu126torch2.7", "cu128torch2.8", "cu128torch2.9", "cu130torch2.10"]


def name(project: str, version: str, label: str, python: int = 12) -> str:
    return f"{project}-{version}+{label}-cp3{python}-cp3{python}-linux_x86_64.whl"


def usual(number: int) -> str:
    """100 wheels for each project: 25 versions for each of four targets."""
    return name(f"lib{number // 100}", f"1.{number % 100 // 4}.0", LABELS[number % 4])


SHAPES: dict[str, Callable[[int], str]] = {
    "5 wheels a project": lambda n: name(f"lib{n // 5}", "1.0", LABELS[n // 5 % 4], 9 + n % 5),
    "one project": lambda n: name("lib", f"{n // 2000}.{n // 20 % 100}", LABELS[n % 4], 9 + n // 4 % 5),
    "300 targets": lambda n: name(
        f"lib{n // 5000}", f"1.{n // 1500}", f"cu{110 + n % 20}torch2.{n // 20 % 15}", 9 + n // 300 % 5
    ),
    "3 targets a wheel": lambda n: name(f"lib{n // 100}", f"1.{n % 100 // 5}", "cu12torch2.8cxx11abiTRUE", 9 + n % 5),
}


def rows(names: Iterable[str]) -> list[tuple[str, str, str]]:
    return [(wheel.split("-")[0], "3.12", HOST + wheel) for wheel in names]


FORMATS: dict[str, Callable[[list[str]], str]] = {
    "txt": lambda names: "".join(f"{HOST}{wheel}\n" for wheel in names),
    "csv": lambda names: "library,python,url\n" + "".join(",".join(row) + "\n" for row in rows(names)),
    "md": lambda names: (
        "| Library | Python | File |\n|-|-|-|\n"
        + "".join(f"| {library} | {python} | [wheel]({url}) |\n" for library, python, url in rows(names))
    ),
    "html": lambda names: "".join(f'<a href="{HOST}{wheel}">{wheel}</a><br>\n' for wheel in names),
    "json": lambda names: json.dumps([dict(zip(["library", "python", "url"], row)) for row in rows(names)], indent=1),
}


def write_wheels(folder: Path, count: int, size: int) -> None:
    """Each holds `size` bytes that do not compress."""
    folder.mkdir(parents=True)
    noise = random.Random(0)
    for wheel in map(usual, range(count)):
        project, version, *tags = wheel.removesuffix(".whl").split("-")
        info = f"{project}-{version}.dist-info"
        with zipfile.ZipFile(folder / wheel, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(f"{project}/data.bin", noise.randbytes(size))
            archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {project}\nVersion: {version}\n")
            archive.writestr(f"{info}/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {'-'.join(tags)}\n")
            archive.writestr(f"{info}/RECORD", "")
