"""Writing a new plugin project from the template."""

import keyword
import os
import re
import string
from pathlib import Path

from optiling._model.errors import OptilingError, brief, listed

_TEMPLATE = Path(__file__).with_name("template")


def write_project(op: str, folder: Path | None) -> Path:
    """Writes the project and returns its folder. If any of its files exists, it writes none."""
    if not re.fullmatch("[A-Za-z]([A-Za-z0-9_]{0,62}[A-Za-z0-9])?", op) or keyword.iskeyword(op):
        raise OptilingError(
            f"the operator name {brief(op)} is no usable identifier; accepted: up to 64 letters,"
            " digits and inner underscores, starting with a letter, such as MyOp"
        )
    snake = re.sub("(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", op).lower()
    package = f"optiling_{snake}"
    names = {"op": op, "snake": snake, "package": package, "project": package.replace("_", "-")}
    folder = folder or Path(names["project"])
    files = {}
    for template in sorted(_TEMPLATE.rglob("*.in")):
        relative = str(template.relative_to(_TEMPLATE).with_suffix(""))
        path = folder / re.sub("PACKAGE|SNAKE", lambda word: names[word[0].lower()], relative)
        files[path] = string.Template(template.read_text("utf-8")).substitute(names)
    if taken := [path for path in files if os.path.lexists(path)]:
        raise OptilingError(f"nothing was written, because this exists already: {listed(taken)}")
    try:
        for path in files:
            path.parent.mkdir(parents=True, exist_ok=True)
        for path, text in files.items():
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
    except OSError as error:
        raise OptilingError(f"cannot write {error.filename}: {error.strerror}") from None
    return folder
