"""The sources of a project that may be host code."""

from pathlib import Path

from optiling_ascendc.project import SOURCE_SUFFIXES, Project

GRAPH_FOLDERS = ("op_graph", "op_proto", "op_tiling")


def candidates(project: Project) -> list[Path]:
    """Every source of the project that may be host code, for any architecture."""
    folders = [project.host, *(project.root / name for name in GRAPH_FOLDERS)]
    found = [path for folder in folders if folder for path in project.sources(folder)]
    for path in project.settings.sources:
        found += project.sources(path) if path.is_dir() else [path]
    return [path for path in dict.fromkeys(found) if path.suffix.lower() in SOURCE_SUFFIXES]
