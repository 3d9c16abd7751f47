# Prints what wheelgrid needs to know of this Python. It must run on any Python, to say that it is too old.
import sys

# An empty entry is the working directory, where a json.py of the user's could lie.
sys.path[:] = [path for path in sys.path if path]

import json
import os


def major_and_minor(version):  # type: (str) -> str
    return ".".join(version.split(".")[:2])


def platform_tag():  # type: () -> str
    if sys.platform == "win32":
        if "ARM64" in sys.version:
            return "win_arm64"
        return "win_amd64" if sys.maxsize > 2**32 else "win32"
    if sys.platform == "darwin":
        from platform import mac_ver

        return "macosx_%s_%s" % (major_and_minor(mac_ver()[0]), cpu())
    if sys.platform.startswith("linux"):
        try:
            glibc = (os.confstr("CS_GNU_LIBC_VERSION") or "").split()[1]
        except (AttributeError, IndexError, OSError, ValueError):
            return "musllinux_1_2_" + cpu()
        return "manylinux_%s_%s" % (major_and_minor(glibc), cpu())
    return sys.platform


def cpu():  # type: () -> str
    _system, _node, _release, _version, machine = os.uname()
    return machine


def python_version():  # type: () -> str
    version = "%d.%d" % sys.version_info[:2]
    if "t" in getattr(sys, "abiflags", "") or "free-threading" in sys.version:
        version += "t"
    if hasattr(sys, "implementation") and sys.implementation.name != "cpython":
        version = sys.implementation.name + " " + version
    return version


answer = dict(
    python=python_version(),
    platform=platform_tag(),
    executable=sys.executable,
    prefix=sys.prefix,
    path=sys.path,
)
print("\nwheelgrid-probe " + json.dumps(answer))
