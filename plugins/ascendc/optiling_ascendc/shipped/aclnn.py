"""What can be told of a project's own aclnn layer, which stands between a caller and the tiler."""

from optiling_ascendc import syntax
from optiling_ascendc.project import Project


def guards_empty(project: Project) -> bool:
    """Whether the layer tests for an empty tensor. What it then does cannot be read in general."""
    folders = [folder / "op_api" for folder in (project.root, project.host) if folder]
    sources = (source for folder in folders for source in project.sources(folder))
    return any(syntax.read(source).mentions("IsEmpty", "(") for source in sources)
