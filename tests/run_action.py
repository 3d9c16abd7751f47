"""Runs the steps of action.yml in the current folder, as GitHub's runner would.

usage: run_action.py ACTION_FOLDER [INPUT=VALUE ...]      Prints the Action's outputs last.

GitHub's cache service is stood in for by the folder $SAVED_CACHES.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

folder, *given = sys.argv[1:]
action = yaml.safe_load(Path(folder, "action.yml").read_text())
saved_caches = Path(os.environ["SAVED_CACHES"])
path_file = Path(os.environ["RUNNER_TEMP"], "path")
output_file = Path(os.environ["RUNNER_TEMP"], "output")
context = {
    "github.token": "",
    "github.action_repository": "acme/wheelgrid",
    "github.action_ref": "v1",
    "github.run_id": str(os.getpid()),
    "github.run_attempt": "1",
    "runner.temp": os.environ["RUNNER_TEMP"],
}


def evaluate(text):
    return re.sub(r"\$\{\{ *(\S+) *\}\}", lambda found: context[found[1]], text)


def is_skipped(step):
    if "if" not in step:
        return False
    name, value = re.fullmatch(r"(\S+) != '(.*)'", step["if"]).groups()
    return context[name] == value


def run_script(step):
    assert "${{" not in step["run"], "an expression in a script would let an input run as code"
    output_file.write_text("")
    environment = os.environ | {name: evaluate(value) for name, value in step["env"].items()}
    environment |= {"GITHUB_ACTION_PATH": folder, "GITHUB_PATH": str(path_file), "GITHUB_OUTPUT": str(output_file)}
    environment["PATH"] = os.pathsep.join([*path_file.read_text().splitlines(), os.environ["PATH"]])
    if code := subprocess.run(["bash", "-eo", "pipefail", "-c", step["run"]], env=environment, check=False).returncode:
        sys.exit(code)
    return dict(line.split("=", 1) for line in output_file.read_text().splitlines())


def restore_cache(options):
    prefix = options.get("restore-keys", options["key"])
    matches = sorted(saved_caches.glob(f"{prefix}*"), key=lambda cache: cache.stat().st_ctime_ns)
    if matches:
        shutil.copytree(matches[-1], options["path"], dirs_exist_ok=True)
    return {"cache-hit": "true" if (saved_caches / options["key"]).exists() else ""}


def save_cache(options):
    shutil.copytree(options["path"], saved_caches / options["key"])
    return {}


context |= {f"inputs.{name}": evaluate(declared["default"]) for name, declared in action["inputs"].items()}
for name, value in (pair.split("=", 1) for pair in given):
    assert name in action["inputs"], f"the Action has no input {name}"
    context[f"inputs.{name}"] = value
path_file.write_text("")

to_save_at_the_end = []
for step in action["runs"]["steps"]:
    if is_skipped(step):
        continue
    options = {name: evaluate(value) for name, value in step.get("with", {}).items()}
    match step.get("uses", "").partition("@")[0]:
        case "":
            outputs = run_script(step)
        case "actions/cache/restore":
            outputs = restore_cache(options)
        case "actions/cache/save":
            outputs = save_cache(options)
        case "actions/cache":
            outputs = restore_cache(options)
            to_save_at_the_end.append(options)
        case other:
            sys.exit(f"there is no stand-in for {other}")
    context |= {f"steps.{step.get('id')}.outputs.{name}": value for name, value in outputs.items()}
for options in to_save_at_the_end:
    save_cache(options)

for name, declared in action["outputs"].items():
    print(f"{name}={evaluate(declared['value'])}")
