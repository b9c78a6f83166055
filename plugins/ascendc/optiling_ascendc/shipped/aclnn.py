"""What can be told of a project's own aclnn layer, which stands between a caller and the tiler."""

from optiling_ascendc import syntax
from optiling_ascendc.project import Project


def guards_empty(project: Project) -> bool:
    """Whether the layer tests for an empty tensor. What it then does cannot be read in general."""
    return _calls(project, "IsEmpty")


def prepares_outputs(project: Project) -> bool:
    """Whether the layer makes a tensor of zeros, which it may give the kernel as an output."""
    return _calls(project, "ZerosLike")


def _calls(project: Project, function: str) -> bool:
    folders = [folder / "op_api" for folder in (project.root, project.host) if folder]
    sources = (source for folder in folders for source in project.sources(folder))
    return any(syntax.read(source).mentions(function, "(") for source in sources)
