#!/usr/bin/env python3
"""Builds wheelgrid, installs its peers from PyPI, times them side by side, and prints a Markdown table.

Each time is the median of whole processes. All traffic of the timed commands stays on loopback.
"""

import argparse
import contextlib
import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import inputs

ROOT = Path(__file__).resolve().parent.parent
WHEELGRID = ROOT / "target/release/wheelgrid"
PEERS = ROOT / "target/tools/peers"
PEER_VERSIONS = ["dumb-pypi==1.15.0", "simple503==0.4.0", "index-503==2.6.0"]
INSPECTED = "xformers-0.0.32.post2-cp39-abi3-manylinux_2_28_x86_64.whl"
LINKED = ["--wheel-url", inputs.HOST]

Argument = str | Path
numbers = itertools.count()


class Cost(NamedTuple):
    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        shown = f"{self.seconds:.2f} s" if self.seconds >= 1 else f"{self.seconds * 1000:.0f} ms"
        return f"{shown}, {self.mebibytes:.0f} MiB"


def once(*command: Argument) -> Cost:
    """A child's peak memory starts at its parent's, so GNU time, which is small, starts the command."""
    os.sync()
    start = time.perf_counter()
    done = subprocess.run(
        ["time", "-qf%M", "-opeak", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False
    )
    seconds = time.perf_counter() - start
    if done.returncode > 1:
        sys.exit(f"{command} failed:\n{done.stderr.decode()}")
    return Cost(seconds, int(Path("peak").read_text()) / 1024)


def median(measure: Callable[[], Cost], runs: int = 5) -> Cost:
    return Cost(*map(statistics.median, zip(*(measure() for _ in range(runs)))))


def fresh() -> str:
    return f"out{next(numbers)}"


def row(work: str, ours: Cost, peer: str = "", theirs: Cost | None = None) -> None:
    beside = f"{peer}: {theirs} | {theirs.seconds / ours.seconds:.1f}×" if theirs else " |"
    print(f"| {work} | {ours} | {beside} |", flush=True)


def listed(count: int, shape: Callable[[int], str] = inputs.usual) -> str:
    path = Path(fresh() + ".txt")
    path.write_text("".join(shape(number) + "\n" for number in range(count)))
    return str(path)


def first_build(*arguments: Argument, runs: int = 5) -> Cost:
    return median(lambda: once(WHEELGRID, "build", *arguments, "--out", fresh()), runs)


def copy(site: str) -> Cost:
    return once("cp", "-r", site, fresh())


def dumb_pypi(names: str, out: str, *options: str) -> Cost:
    fixed = ["--packages-url", inputs.HOST, "--no-per-release-json"]
    return once(PEERS / "bin/dumb-pypi", "--package-list", names, "--output-dir", out, *fixed, *options)


def sizes(_: argparse.Namespace) -> None:
    for count in (10_000, 100_000):
        names, site, theirs = listed(count), fresh(), fresh()
        ours = first_build(names, *LINKED)
        row(f"First build, {count:,} wheels", ours, "dumb-pypi", dumb_pypi(names, theirs))
        once(WHEELGRID, "build", names, *LINKED, "--out", site)
        row("The same, beside copying its site", ours, "`cp -r`", median(partial(copy, site)))
    more = listed(count + 1)

    def one_added() -> Cost:
        """The catalog keeps its name, which the pages show."""
        once(WHEELGRID, "build", shutil.copy(names, "growing.txt"), *LINKED, "--out", site)
        return once(WHEELGRID, "build", shutil.copy(more, "growing.txt"), *LINKED, "--out", site)

    incremental = dumb_pypi(more, theirs, "--previous-package-list", names)
    row("One wheel added to 100,000", median(one_added), "dumb-pypi, incremental", incremental)
    names, site = listed(1_000_000), fresh()
    row("First build, 1,000,000 wheels", once(WHEELGRID, "build", names, *LINKED, "--out", site), "`cp -r`", copy(site))


def shapes(_: argparse.Namespace) -> None:
    for title, shape in inputs.SHAPES.items():
        names, site = listed(50_000, shape), fresh()
        ours = first_build(names, *LINKED, runs=3)
        row(f"50,000 wheels, {title}", ours, "dumb-pypi", dumb_pypi(names, fresh()))
        once(WHEELGRID, "build", names, *LINKED, "--out", site)
        row("The same, beside copying its site", ours, "`cp -r`", copy(site))


def formats(_: argparse.Namespace) -> None:
    for extension, write in inputs.FORMATS.items():
        catalog = Path(f"catalog.{extension}")
        catalog.write_text(write([inputs.usual(number) for number in range(50_000)]))
        row(
            f"`list --json`, 50,000 wheels as .{extension}", median(partial(once, WHEELGRID, "list", catalog, "--json"))
        )


def catalogs(options: argparse.Namespace) -> None:
    for catalog in options.catalog:
        rows = json.loads(
            subprocess.run([WHEELGRID, "list", catalog, "--json"], capture_output=True, check=True).stdout
        )
        Path("names.txt").write_text("".join(wheel["filename"] + "\n" for wheel in rows))
        theirs = median(lambda: dumb_pypi("names.txt", fresh()), 3)
        row(f"A real {catalog.suffix} catalog of {len(rows):,} wheels", first_build(catalog), "dumb-pypi", theirs)


def folders(_: argparse.Namespace) -> None:
    inputs.write_wheels(Path("small"), 1000, 10_000)

    def on_a_copy(command: Callable[[str], list[Argument]]) -> Cost:
        return once(*command(shutil.copytree("small", fresh())))

    ours = median(lambda: on_a_copy(lambda folder: [WHEELGRID, "build", folder, "--out", fresh()]))
    for peer, command in {
        "simple503": lambda folder: [PEERS / "bin/simple503", "-e", "-c", folder, fresh()],
        "index-503": lambda folder: [PEERS / "bin/index-503", folder],
    }.items():
        row("A folder of 1,000 small wheels", ours, peer, median(partial(on_a_copy, command), 3))
    inputs.write_wheels(Path("large"), 20, 50_000_000)
    again = median(lambda: once(WHEELGRID, "build", "large", "--out", "large-site"), 7)
    theirs = median(lambda: once(PEERS / "bin/index-503", "large"))
    row("A folder of 20 wheels of 50 MB, unchanged", again, "index-503", theirs)


@contextlib.contextmanager
def server(*command: Argument) -> Iterator[str]:
    """Yields the URL that the server prints."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            assert process.stdout
            yield next(word for word in process.stdout.readline().split() if word.startswith("http"))
        finally:
            process.terminate()


def sync(_: argparse.Namespace) -> None:
    for title, mock in [
        ("1,000 wheels, 50 ms away", []),
        ("50,000 wheels", ["--wheels=50000", "--latency=0", "--size=0"]),
    ]:
        config = Path(fresh(), "wheelgrid.toml")
        config.parent.mkdir()
        config.write_text('[[source]]\ngithub = "acme/wheels"\n')
        with server(sys.executable, ROOT / "bench/mock_host.py", *mock) as os.environ["GITHUB_API_URL"]:
            row(f"First `sync`, {title}", once(WHEELGRID, "sync", config))
            row("The same, unchanged", once(WHEELGRID, "sync", config))
    row("First build from that lock", first_build(config))


def commands(_: argparse.Namespace) -> None:
    once(WHEELGRID, "build", listed(10_000, inputs.SHAPES["one project"]), *LINKED, "--out", "listed")
    machine = ["--site", "listed", "--python", sys.executable]
    row("`pick` among 10,000 wheels, probe included", median(lambda: once(WHEELGRID, "pick", "lib", *machine)))
    Path("log.txt").write_text("Collecting torch\n" * 500_000 + "ImportError: libcudart.so.12: cannot open shared\n")
    row("`doctor`, a log of 8.5 MB", median(lambda: once(WHEELGRID, "doctor", "log.txt")))
    inputs.write_wheels(Path("held"), 1000, 10_000)
    once(WHEELGRID, "build", "held", "--out", "held-site")
    row("`check`, a folder with 1,000 wheels", median(lambda: once(WHEELGRID, "check", "held-site")))
    with server(WHEELGRID, "serve", "held-site", "--port", "0") as url:
        urllib.request.urlopen(url).close()
        row("`check` of the same through `serve`", median(lambda: once(WHEELGRID, "check", url)))
    if not (PEERS / INSPECTED).exists():
        only = ["--no-deps", "--only-binary=:all:", "--platform=manylinux_2_28_x86_64", "--quiet", f"--dest={PEERS}"]
        subprocess.run([PEERS / "bin/pip", "download", *only, "xformers==0.0.32.post2"], check=True)
    ours = median(lambda: once(WHEELGRID, "inspect", PEERS / INSPECTED, "--json"))
    row("`inspect` xformers, 117 MB", ours, "`unzip -t`", median(lambda: once("unzip", "-tq", PEERS / INSPECTED)))


def main() -> None:
    groups = {group.__name__: group for group in (sizes, shapes, catalogs, folders, formats, sync, commands)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"some of: {', '.join(groups)}")
    parser.add_argument("--catalog", action="append", default=[], type=lambda path: Path(path).resolve())
    options = parser.parse_args()
    subprocess.run(["cargo", "build", "--release", "--locked", "--quiet"], cwd=ROOT, check=True)
    subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
    subprocess.run([PEERS / "bin/pip", "install", "--quiet", *PEER_VERSIONS], check=True)
    print("| Work | wheelgrid | Beside | Ratio |\n|---|---|---|---|")
    # Nothing is deleted until the end: ext4 is slow to create files where it has just freed some.
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        os.environ["WHEELGRID_CACHE_DIR"] = os.path.abspath("cache")
        for name in options.groups or groups:
            groups[name](options)


if __name__ == "__main__":
    main()
