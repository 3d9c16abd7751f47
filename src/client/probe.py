# Run by probe.rs. It must not import from the working directory, and must parse in any Python.
import sys

sys.path[:] = [path for path in sys.path if path]

import json
import os

if sys.platform == "win32":
    platform = "win_arm64" if "ARM64" in sys.version else "win_amd64" if sys.maxsize > 2**32 else "win32"
elif sys.platform == "darwin":
    from platform import mac_ver

    platform = "macosx_%s_%s" % (".".join(mac_ver()[0].split(".")[:2]), os.uname()[4])
elif sys.platform.startswith("linux"):
    try:
        platform = "manylinux_" + ".".join(os.confstr("CS_GNU_LIBC_VERSION").split()[1].split(".")[:2])
    except (AttributeError, OSError, ValueError):
        platform = "musllinux_1_2"
    platform += "_" + os.uname()[4]
else:
    platform = sys.platform

threads = "t" if "t" in getattr(sys, "abiflags", "") or "free-threading" in sys.version else ""
name = getattr(getattr(sys, "implementation", None), "name", "cpython")
version = "%s%d.%d%s" % ("" if name == "cpython" else name + " ", sys.version_info[0], sys.version_info[1], threads)
answer = dict(python=version, platform=platform, executable=sys.executable, prefix=sys.prefix, path=sys.path)
print("\nwheelgrid-probe " + json.dumps(answer))
