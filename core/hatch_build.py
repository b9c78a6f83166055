"""Build hooks that bundle every folder under plugins/ with the core."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

# A folder of its own, last on the path: a plugin's own wheel then owns other files, and wins.
BUNDLE = "optiling/_bundled"


def plugin_folders(root: str) -> list[Path]:
    if os.environ.get("OPTILING_CORE_ONLY") == "1":
        return []
    return sorted(path.parent for path in Path(root).glob("plugins/*/pyproject.toml"))


class EntryPoints(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        groups: dict[str, dict[str, str]] = {"pytest11": {"optiling": "optiling.testing"}}
        for folder in plugin_folders(self.root):
            project = tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]
            for group, declared in project["entry-points"].items():
                gathered = groups.setdefault(group, {})
                if twice := gathered.keys() & declared.keys():
                    raise ValueError(f"{folder} declares {sorted(twice)}, as another plugin does")
                gathered.update(declared)
        metadata["entry-points"] = groups


class Bundle(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        folders = plugin_folders(self.root)
        self.scratch = tempfile.TemporaryDirectory()
        path_file = Path(self.scratch.name, "optiling_bundled.pth")
        if version == "editable":
            path_file.write_text("".join(f"{folder}\n" for folder in folders), "utf-8")
            build_data["force_include_editable"][str(path_file)] = path_file.name
        elif folders:
            path_file.write_text(f"{BUNDLE}\n", "utf-8")
            build_data["force_include"][str(path_file)] = path_file.name
            for folder in folders:
                package = f"optiling_{folder.name}"
                build_data["force_include"][str(folder / package)] = f"{BUNDLE}/{package}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
