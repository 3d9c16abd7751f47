#!/usr/bin/env python3
"""Adds releases of torch to the tables by which `inspect` tells which torch built a library.

    scripts/torch_tables.py 2.17.0

It downloads each release's Linux and Windows wheel with pip, reads them, and rewrites src/inspect/torch/tables/.
The releases of one minor are merged, so the order does not matter, and adding one twice changes nothing.
Needs pip, and `nm` and `objdump` from GNU binutils.
"""

import argparse
import re
import struct
import subprocess
import sys
import tempfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

TABLES = Path(__file__).resolve().parent.parent / "src/inspect/torch/tables"
PLATFORMS = {"linux": ["manylinux_2_28_x86_64", "manylinux1_x86_64"], "windows": ["win_amd64"]}
LIBRARY = re.compile(r"torch/lib/(lib)?(c10|c10_cuda|torch|torch_cpu|torch_cuda|torch_python)\.(so|dll)")

# A string, a character or a comment. An apostrophe after a digit only separates thousands.
NOT_CODE = re.compile(
    r"""R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|(?<!\d)'(?:\\.|[^'\\\n])*'|//[^\n]*|/\*.*?\*/""",
    re.DOTALL,
)
DEFINITION = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)((?:\\\n|[^\n])*)", re.MULTILINE)

# What `is_torch_symbol` in src/inspect/names.rs takes for torch's. The inspector looks up no other name.
TORCH_SYMBOL = re.compile(
    r"aoti_torch_|torch_|THP|_Z[A-Z]*(3c10|2at|5torch|6caffe2|4c10d|8pybind116detail11type_casterIN(2at|3c10)|\d*THP)"
)


def blank(match: re.Match[str]) -> str:
    """Nothing but the line breaks of a match, so that what follows keeps its line number."""
    return " " + "".join(re.findall(r"\\?\n", match[0]))


def asserting_macros(headers: dict[str, str]) -> set[str]:
    """TORCH_INTERNAL_ASSERT, and every macro that expands to it."""
    definitions = []
    for text in headers.values():
        if "define" in text:
            for name, body in DEFINITION.findall(NOT_CODE.sub(blank, text)):
                definitions.append((name, set(re.findall(r"\w+", body))))
    macros = {"TORCH_INTERNAL_ASSERT"}
    while more := {name for name, words in definitions if words & macros} - macros:
        macros |= more
    return macros


def end_of_call(code: str, start: int) -> int:
    """Where the brackets that open at `start` close."""
    depth = 0
    for bracket in re.compile(r"[()]").finditer(code, start):
        depth += 1 if bracket[0] == "(" else -1
        if depth == 0:
            return bracket.start()
    return start


def assertions(wheel: zipfile.ZipFile) -> Iterator[tuple[str, int]]:
    """Each header's last two names and line, for every line that an assertion can give as its own."""
    headers = {}
    for path in wheel.namelist():
        if path.startswith("torch/include/") and not path.endswith("/"):
            # The Windows wheel's line ends would hide the backslashes that continue a macro.
            headers[path] = wheel.read(path).decode(errors="replace").replace("\r\n", "\n")
    macros = asserting_macros(headers)
    for path, text in headers.items():
        if not any(macro in text for macro in macros):
            continue
        code = DEFINITION.sub(blank, NOT_CODE.sub(blank, text))
        for call in re.finditer(r"\b([A-Z_]\w*)\s*(?=\()", code):
            if call[1] in macros:
                # GCC gives the first line of a call, and MSVC the last.
                for position in call.start(), end_of_call(code, call.end()):
                    yield "/".join(path.split("/")[-2:]), code.count("\n", 0, position) + 1


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def exports(wheel: zipfile.ZipFile) -> Iterator[str]:
    """The symbols that an extension can import from torch's libraries."""
    for path in filter(LIBRARY.fullmatch, wheel.namelist()):
        with tempfile.TemporaryDirectory() as folder:
            library = wheel.extract(path, folder)
            if path.endswith(".dll"):
                listing = output_of("objdump", "--private-headers", library)
                names = listing.partition("[Ordinal/Name Pointer] Table")[2].partition("\n\n")[0]
                yield from re.findall(r"^\t\[.* (\S+)$", names, re.MULTILINE)
            else:
                names = output_of("nm", "--dynamic", "--defined-only", "--no-sort", "--just-symbols", library)
                yield from filter(TORCH_SYMBOL.match, names.split())


def download(release: str, platforms: list[str], folder: str) -> zipfile.ZipFile:
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-cache-dir", "--dest", folder]
    command += ["--no-deps", "--only-binary=:all:", "--python-version=3.11"]
    command += [f"--platform={platform}" for platform in platforms]
    subprocess.run([*command, f"torch=={release}"], check=True)
    (wheel,) = Path(folder).iterdir()
    return zipfile.ZipFile(wheel)


class Tables:
    """For each assertion and each symbol, the minors of torch 2 that have it."""

    # The CRC-32 of a name, and a mask in which bit N stands for torch 2.N. src/inspect/torch/tables.rs reads these.
    RECORD = struct.Struct("<II")

    def __init__(self) -> None:
        self.releases = set((TABLES / "releases.txt").read_text().split())
        self.assertions: dict[tuple[str, int], set[int]] = defaultdict(set)
        for row in (TABLES / "assertions.tsv").read_text().splitlines():
            header, line, minors = row.split("\t")
            self.assertions[header, int(line)].update(map(int, minors.split()))
        self.symbols: dict[str, dict[int, int]] = {}
        for system in PLATFORMS:
            records = self.RECORD.iter_unpack((TABLES / f"{system}-symbols.bin").read_bytes())
            self.symbols[system] = defaultdict(int, records)

    def add(self, release: str, system: str, assertions: set[tuple[str, int]], symbols: set[str]) -> None:
        minor = int(release.split(".")[1])
        self.releases.add(release)
        for assertion in assertions:
            self.assertions[assertion].add(minor)
        for symbol in symbols:
            self.symbols[system][zlib.crc32(symbol.encode())] |= 1 << minor

    def write(self) -> None:
        releases = sorted(self.releases, key=lambda release: [int(part) for part in release.split(".")])
        (TABLES / "releases.txt").write_text("\n".join(releases) + "\n")
        with open(TABLES / "assertions.tsv", "w") as file:
            for (header, line), minors in sorted(self.assertions.items()):
                print(header, line, " ".join(map(str, sorted(minors))), sep="\t", file=file)
        for system, masks in self.symbols.items():
            records = [self.RECORD.pack(*record) for record in sorted(masks.items())]
            (TABLES / f"{system}-symbols.bin").write_bytes(b"".join(records))


def release_of_torch_2(text: str) -> str:
    if not re.fullmatch(r"2\.([12]?\d|3[01])\.\d+", text):
        raise argparse.ArgumentTypeError(f"{text} is not a release from 2.0.0 to 2.31, such as 2.17.0")
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("releases", nargs="+", type=release_of_torch_2, metavar="RELEASE")
    releases = parser.parse_args().releases
    tables = Tables()
    for release in releases:
        for system, platforms in PLATFORMS.items():
            with tempfile.TemporaryDirectory() as folder, download(release, platforms, folder) as wheel:
                lines, symbols = set(assertions(wheel)), set(exports(wheel))
            # Tables that lack a release's contents would refute every wheel that was built for it.
            if not lines or not symbols:
                sys.exit(f"torch {release} for {system} has a layout that this script does not know")
            tables.add(release, system, lines, symbols)
            print(f"torch {release} for {system}: {len(lines)} assertion lines, {len(symbols)} symbols")
        tables.write()


if __name__ == "__main__":
    main()
