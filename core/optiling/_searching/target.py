"""The operator that is searched, and the platforms that it is searched on."""

import os
import shlex
from collections.abc import Iterable, Sequence

from attrs import frozen

from optiling._model.errors import TilingRefused
from optiling._model.notation import case_words
from optiling._model.platform import Platform
from optiling._model.socs import Soc, platform
from optiling._model.socs import socs as builtin_socs
from optiling._registry.operator import Explanation
from optiling._registry.ranking import siblings
from optiling._registry.registry import Registry, default_registry
from optiling._registry.tiler import Tiler
from optiling.kernel import Kernel
from optiling.sampling import Example

Socs = Soc | Iterable[Soc]
# Failures shrink towards these, which most people have.
_USUAL_SOCS = ("Ascend910B1", "Ascend950PR_9589")
_MOST_CORES = "Ascend950PR_9599"


def given_platforms(socs: Socs) -> list[Platform]:
    one = isinstance(socs, str | os.PathLike) or not isinstance(socs, Iterable)
    return [] if socs is None else list(map(platform, [socs] if one else socs))  # type: ignore[arg-type]


@frozen
class Target:
    """The operator `op` of a registry, with all of its tilers or only the one named `tiler`."""

    registry: Registry
    op: str
    tiler: str | None = None

    @staticmethod
    def named(
        registry: Registry | None, op: str, tiler: str | None, platforms: Sequence[Platform]
    ) -> "Target":
        """The target under the operator's own spelling. It refuses one that does not exist."""
        registry = registry or default_registry
        first = registry.tilers(op, soc=platforms[0] if platforms else None, tiler=tiler)[0]
        return Target(registry, first.prototype.op, tiler)

    def tilers(self, soc: Platform | None) -> list[Tiler]:
        return self.registry.tilers(self.op, soc=soc, tiler=self.tiler)

    def serves(self, soc: Platform) -> bool:
        try:
            return bool(self.tilers(soc))
        except TilingRefused:
            return False

    def explain(self, soc: Platform, example: Example) -> Explanation:
        operator = self.registry.load(self.op, soc=soc, tiler=self.tiler)
        return operator.explain(example.inputs, example.outputs, example.attrs)

    def kernels(self, soc: Platform) -> list[Kernel]:
        found = (self.registry.kernel_for(tiler, soc) for tiler in siblings(self.tilers(soc)))
        return [kernel for kernel in found if kernel]

    def is_traced(self, soc: Platform) -> bool:
        """Whether a real kernel runs, for which each dtype costs a build and each case time."""
        return any(kernel.trace for kernel in self.kernels(soc))

    def is_native(self) -> bool:
        return any(source.path.suffix.lower() != ".py" for source in self.registry.sources)

    def declared_keys(self, soc: Platform) -> set[int]:
        """The keys that the kernels are known to be built for or, without them, the tilers'."""
        keys: set[int | None] = set()
        for tiler in siblings(self.tilers(soc)):
            kernel = self.registry.kernel_for(tiler, soc)
            keys.update((kernel and kernel.layouts) or tiler.layouts)
        return {key for key in keys if key is not None}

    def is_reproducible(self) -> bool:
        """Whether another process would see the same: nothing was added to this one by hand."""
        return not (self.registry._catalog.registered or self.registry._added_extensions)

    def usual_platforms(self) -> list[Platform]:
        """One SoC for each set of figures that the kernels are built for.

        Where loading or running needs a compiler, they are the usual SoCs, or else one other.
        """
        tilers = self.tilers(None)
        first = [tiler for tiler in tilers if tiler.from_path] or tilers
        distinct: dict[object, Platform] = {}
        for soc in (*map(platform, _USUAL_SOCS), *builtin_socs()):
            # Naming Ascend910B draws a warning, and Ascend910ProB has the same figures.
            if soc.name != "Ascend910B" and any(_is_built_for(tiler, soc) for tiler in first):
                distinct.setdefault((soc.npu_arch, soc.vector_cores, soc.ub_bytes), soc)
        if not distinct:
            raise TilingRefused(f"{tilers[0]} serves no built-in SoC; name the platforms to use")
        found = list(distinct.values())
        if self.is_native() or self.is_traced(found[0]):
            usual = [soc for soc in found if soc.name in _USUAL_SOCS] or found[:1]
            # It needs no further build, and kernels have overflowed arrays of 64 there.
            return usual + [platform(_MOST_CORES) for soc in usual if soc.name == _USUAL_SOCS[1]]
        return found

    def command(self, command: str, soc: Platform, example: Example) -> str:
        """The shell command that gives this case to `optiling COMMAND`."""
        words = ["optiling", command, self.op]
        words += [word for source in self.registry.sources for word in source.words()]
        words += ["--soc", soc.spelling(), *case_words(*example)]
        return shlex.join(words + (["--tiler", self.tiler] if self.tiler else []))


def _is_built_for(tiler: Tiler, soc: Platform) -> bool:
    return tiler.serves(soc) and (not tiler.own_kernel or tiler.own_kernel.serves(soc))
