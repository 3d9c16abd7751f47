#!/usr/bin/env python3
"""A stand-in for GitHub releases on loopback, for measuring `wheelgrid sync`.

It prints its URL and serves until it is killed. Use that URL as GITHUB_API_URL, with the source
`github = "acme/wheels"`. Every answer is late by --latency, and every download is redirected.
GET /stats returns the counts since the last such request.
"""

import argparse
import asyncio
import collections
import hashlib
import io
import json
import random
import re
import urllib.parse
import zipfile

ASSETS_PER_RELEASE = 20

# A status, headers and a body.
Answer = tuple[int, dict[str, str], bytes | memoryview]


def make_wheel(number: int, padding: bytes) -> tuple[str, bytes]:
    """Returns a wheel's name and bytes. METADATA comes first, where the end of the file cannot reach it."""
    version = f"1.{number // ASSETS_PER_RELEASE}+cu12{number % 2 * 2 + 6}torch2.{number % 4 // 2 + 7}"
    tag = "cp3{0}-cp3{0}-linux_x86_64".format(9 + number % ASSETS_PER_RELEASE // 4)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        members: list[tuple[str, str | bytes]] = [
            (f"demo-{version}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: demo\nVersion: {version}\n"),
            (f"demo-{version}.dist-info/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n"),
            (f"demo-{version}.dist-info/RECORD", ""),
            ("demo/data.bin", padding),
        ]
        for path, data in members:
            archive.writestr(zipfile.ZipInfo(path), data)
    return f"demo-{version}-{tag}.whl", buffer.getvalue()


class Host:
    def __init__(self, options: argparse.Namespace) -> None:
        padding = random.Random(0).randbytes(options.size)
        self.wheels = [make_wheel(number, padding) for number in range(options.wheels)]
        self.digests = [f"sha256:{hashlib.sha256(data).hexdigest()}" for _, data in self.wheels]
        self.latency = options.latency / 1000
        self.requests = 0
        self.reads: collections.Counter[int] = collections.Counter()
        self.url = ""

    def asset(self, number: int) -> dict[str, object]:
        name, data = self.wheels[number]
        return {
            "id": number,
            "name": name,
            "state": "uploaded",
            "size": len(data),
            # Older assets have no digest.
            "digest": self.digests[number] if number % 2 else None,
            "created_at": "2025-07-01T10:00:00Z",
            "updated_at": "2025-07-01T10:00:00Z",
            "browser_download_url": f"{self.url}/acme/wheels/releases/download/v{number}/{urllib.parse.quote(name)}",
        }

    def releases(self, query: dict[str, str]) -> Answer:
        size, page = int(query.get("per_page", 30)), int(query.get("page", 1))
        numbers = range(len(self.wheels))
        starts = numbers[::ASSETS_PER_RELEASE]
        body = [
            {
                "id": start,
                "tag_name": f"v{start}",
                "assets": [self.asset(n) for n in numbers[start:][:ASSETS_PER_RELEASE]],
            }
            for start in starts[size * (page - 1) : size * page]
        ]
        link = {"Link": f'<{self.url}/repos/acme/wheels/releases?per_page={size}&page={page + 1}>; rel="next"'}
        return 200, link if size * page < len(starts) else {}, json.dumps(body).encode()

    def read(self, number: int, wanted: str | None) -> Answer:
        data = memoryview(self.wheels[number][1])
        self.reads[number] += 1
        if wanted is None:
            return 200, {}, data
        if not (match := re.fullmatch(r"bytes=(\d+)-(\d*)", wanted)):
            return 501, {}, b""
        first, last = int(match[1]), min(int(match[2] or len(data)), len(data) - 1)
        return 206, {"Content-Range": f"bytes {first}-{last}/{len(data)}"}, data[first : last + 1]

    def answer(self, target: str, headers: dict[str, str]) -> Answer:
        url = urllib.parse.urlsplit(target)
        if url.path == "/stats":
            stats = {"requests": self.requests, "reads": sum(self.reads.values())}
            stats["most_reads_of_one_wheel"] = max(self.reads.values(), default=0)
            self.requests, self.reads = 0, collections.Counter()
            return 200, {}, json.dumps(stats).encode()
        self.requests += 1
        if url.path == "/repos/acme/wheels/releases":
            return self.releases(dict(urllib.parse.parse_qsl(url.query)))
        if match := re.match(r"/acme/wheels/releases/download/v(\d+)/", url.path):
            return 302, {"Location": f"{self.url}/signed/{match[1]}?X-Amz-Signature=signed"}, b""
        if match := re.fullmatch(r"/signed/(\d+)", url.path):
            return self.read(int(match[1]), headers.get("range"))
        return 404, {}, b""

    async def converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                request, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
                method, target, _ = request.split()
                headers = {name.lower(): value for name, value in (line.split(": ", 1) for line in lines)}
                await asyncio.sleep(self.latency)
                status, fields, body = self.answer(target, headers)
                head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
                writer.write(f"HTTP/1.1 {status} -\r\n{head}Content-Length: {len(body)}\r\n\r\n".encode())
                if method != "HEAD":
                    writer.write(body)
                await writer.drain()
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wheels", type=int, default=1000)
    parser.add_argument("--latency", type=float, default=50, help="in milliseconds")
    parser.add_argument("--size", type=int, default=200_000, help="about how many bytes each wheel has")
    host = Host(parser.parse_args())
    server = await asyncio.start_server(host.converse, "127.0.0.1", 0, backlog=256)
    host.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    print(host.url, flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
