"""The refusal of code that is outside the subset."""

from optiling._model.errors import TilingRefused


class NotExportable(TilingRefused):
    """The code at `file` and `line` is outside the subset. `hint` says what to write instead."""

    def __init__(self, problem: str, hint: str = "") -> None:
        super().__init__(problem, hint)
        self.problem, self.hint = problem, hint
        self.file: str | None = None
        self.line: int | None = None
        self.callers: list[str] = []

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}: " if self.file else ""
        hint = [f"hint: {self.hint}"] if self.hint else []
        callers = [f"called from {caller}" for caller in self.callers]
        return "\n  ".join([f"{place}cannot export {self.problem}", *hint, *callers])

    def locate(self, file: str, line: int) -> None:
        """Sets the place, unless a more exact one is known."""
        if self.file is None:
            self.file, self.line = file, line
