"""Runs the steps of action.yml in the current folder, as GitHub's runner would.

usage: run_action.py ACTION_FOLDER [INPUT=VALUE ...]      Prints the Action's outputs last.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import yaml

folder, *given = sys.argv[1:]
action = yaml.safe_load(Path(folder, "action.yml").read_text())
context = {"github.token": "", "github.action_repository": "acme/wheelgrid", "github.action_ref": "v1"}


def evaluate(text):
    return re.sub(r"\$\{\{ *(\S+) *\}\}", lambda found: context[found[1]], text)


context |= {f"inputs.{name}": evaluate(declared["default"]) for name, declared in action["inputs"].items()}
context |= {f"inputs.{name}": value for name, value in (pair.split("=", 1) for pair in given)}
path_file, output_file = (Path(os.environ["RUNNER_TEMP"], name) for name in ("path", "output"))
path_file.write_text("")

for step in action["runs"]["steps"]:
    assert "${{" not in step["run"], "an expression in a script would let an input run as code"
    output_file.write_text("")
    environment = os.environ | {name: evaluate(value) for name, value in step["env"].items()}
    environment |= {"GITHUB_ACTION_PATH": folder, "GITHUB_PATH": str(path_file), "GITHUB_OUTPUT": str(output_file)}
    environment["PATH"] = os.pathsep.join([*path_file.read_text().splitlines(), os.environ["PATH"]])
    if code := subprocess.run(["bash", "-eo", "pipefail", "-c", step["run"]], env=environment, check=False).returncode:
        sys.exit(code)
    for name, value in (line.split("=", 1) for line in output_file.read_text().splitlines()):
        context[f"steps.{step['id']}.outputs.{name}"] = value

for name, declared in action["outputs"].items():
    print(f"{name}={evaluate(declared['value'])}")
