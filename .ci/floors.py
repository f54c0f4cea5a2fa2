"""Prints the lowest version that we declare of each dependency, extras included, as constraints."""

import re
import tomllib
from itertools import chain
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for_users = [v for k, v in project["optional-dependencies"].items() if k not in ("test", "dev")]
for requirement in chain(project["dependencies"], *for_users):
    if not requirement.startswith(project["name"]):
        floor = re.match(r"([\w.-]+)(?:\[.*\])?>=([\d.]+)", requirement)
        assert floor, f"{requirement} declares no lowest version"
        print(f"{floor[1]}=={floor[2]}")
# Not a dependency, but the oldest official client that `Cluster.from_client` is said to take.
print("kubernetes==26.1.0")
