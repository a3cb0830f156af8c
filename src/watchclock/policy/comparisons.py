"""Sorts a policy's comparisons by how much they can tell about an object. The tracers of CEL and Rego share this.

Replicas differ in the name of a volume, and workloads in their images. Most policies only compare those with other
names in the object, or with their parameters, so the verdict does not depend on the values themselves.

That holds only if a value can be nothing but an input. So a tracer must give `OTHER` or `BUILT` to every other value.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from watchclock.policy.reads import Alias, Path

OTHER = Alias(("\2",))
"""Stands for a value that is no input, and for anything inside that value."""
BUILT = OTHER._replace(formatted=True)
"""Stands for a value that is no input, and whose contents, if it has any, have aliases of their own."""


@dataclass
class Comparisons:
    """Collects the paths of `Reads.equated` and `Reads.matched`."""

    objects: Collection[Path]
    """The engine's paths to the object."""
    parameters: Path
    equated: set[Path] = field(default_factory=set)
    matched: set[Path] = field(default_factory=set)

    def equality(self, left: Collection[Alias], right: Collection[Alias]) -> list[Alias]:
        """Records a test for equality, and returns the aliases that it reads in full."""
        if not (left and right):
            return []
        both = [*left, *right]
        if all(map(self._is_in_object, both)):
            self.equated.update(each.path for each in both)
            return []
        return self.prefix(right, left) if all(map(self.is_parameter, left)) else self.prefix(left, right)

    def prefix(self, text: Collection[Alias], start: Collection[Alias]) -> list[Alias]:
        """Records a test of how a text starts, and returns the aliases that it reads in full."""
        # A text that was built, as by CEL's `+`, may have an input anywhere in it, and not only at its start.
        if BUILT in text or not all(map(self.is_parameter, start)):
            return [*text, *start]
        self.matched.update(each.path for each in text if start and self._is_in_object(each))
        return [*start, *(each for each in text if not self._is_in_object(each))]

    def shortened(self, found: Iterable[Alias]) -> set[Alias]:
        """Returns the aliases of a text that is cut short. A parameter's still count as that parameter."""
        return {each if self.is_parameter(each) else OTHER for each in found}

    def is_parameter(self, alias: Alias) -> bool:
        return _is_at(alias, self.parameters)

    def _is_in_object(self, alias: Alias) -> bool:
        return any(_is_at(alias, each) for each in self.objects)


def _is_at(alias: Alias, start: Path) -> bool:
    return not (alias.wraps or alias.formatted) and alias.path[: len(start)] == start
