"""The figures of a chip, as CANN's platform queries return them."""

from attrs import Factory, evolve, field, fields, frozen

from optiling._model.errors import TilingRefused
from optiling._model.integers import whole_number

# CANN's queries keep this much of the UB and of L1 to themselves on these families.
RESERVED_BYTES = {"Ascend910B": 256, "Ascend910_93": 256}


def _library_workspace(platform: "Platform") -> int:
    if platform.npu_arch is None:
        return 2**32 - 1  # CANN's answer when it cannot read the architecture
    return (16 if platform.npu_arch in (2201, 3510) else 2) * 2**20


@frozen(kw_only=True, cache_hash=True)
class Platform:
    """A chip. Get one from `platform()`, or give its figures directly.

    `ub_bytes` and `l1_bytes` are what a tiler may use, after CANN's own reserve. `npu_arch` is
    the architecture number (2201, 3510), which decides the tilers that serve it. One that was
    read from an `.ini` keeps the `file` and its raw `sections`; they take no part in comparisons.
    """

    name: str = "custom"
    short_soc_version: str = ""
    npu_arch: int | None = None
    vector_cores: int
    cube_cores: int = 0
    ub_bytes: int
    l1_bytes: int = 0
    l2_bytes: int = 0
    l0a_bytes: int = 0
    l0b_bytes: int = 0
    l0c_bytes: int = 0
    lib_api_workspace_bytes: int = Factory(_library_workspace, takes_self=True)

    file: str = field(default="", eq=False, repr=False)
    sections: dict[str, dict[str, str]] | None = field(default=None, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        for name in FIGURES:
            value = getattr(self, name)
            if name in ("name", "short_soc_version") or (name == "npu_arch" and value is None):
                continue
            figure = whole_number(value, f"the platform's {name}", 1 if name == "ub_bytes" else 0)
            object.__setattr__(self, name, figure)  # a plain `int`, also for one of NumPy's

    @property
    def reserved_bytes(self) -> int:
        """What CANN's queries take off the UB and L1 that the platform's file states."""
        return RESERVED_BYTES.get(self.short_soc_version, 0)

    def resource(self, section: str, key: str) -> str | None:
        """A raw entry of the platform's `.ini` file. The built-in SoCs have only their figures."""
        return (self.sections or {}).get(section.lower(), {}).get(key.lower())

    def spelling(self) -> str:
        """The text that `platform()` and `--soc` read as this chip."""
        from optiling._model.socs import spell

        return spell(self)

    def require_vector_cores(self) -> int:
        """`vector_cores`, for a tiler that divides by it: refuses a platform that has none."""
        if not self.vector_cores:
            raise TilingRefused(f"{self.name} has no vector cores; accepted: 1 or more")
        return self.vector_cores

    def limit_cores(self, vector_cores: int, cube_cores: int | None = None) -> "Platform":
        """The same chip, of which only this many cores may be used."""
        vector_cores = whole_number(
            vector_cores, f"the limit on vector cores of {self.name}", 1, self.vector_cores
        )
        if cube_cores is None:
            return evolve(self, vector_cores=vector_cores)
        cube_cores = whole_number(
            cube_cores, f"the limit on cube cores of {self.name}", 1, self.cube_cores
        )
        return evolve(self, vector_cores=vector_cores, cube_cores=cube_cores)


FIGURES = tuple(each.name for each in fields(Platform) if each.eq)
