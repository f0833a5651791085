"""Shapes in one normal form, in which `3` is `{1,1,1}`, and their sizes."""

from c2pnk.base.diagnostics import Location, error
from c2pnk.pancake import tree
from c2pnk.pancake.parser import MAX_SHAPE
from c2pnk.pancake.tree import Shape


class Shapes:
    """The structs that a program has declared."""

    def __init__(self) -> None:
        self.structs: dict[str, dict[str, Shape]] = {}
        self._sizes: dict[str, int] = {}

    def declare(self, struct: tree.Struct) -> None:
        members = {name: self.normal(shape, struct.location) for name, shape in struct.members}
        self._sizes[struct.name] = self.size(self.normal(tuple(members.values()), struct.location))
        self.structs[struct.name] = members

    def normal(self, shape: Shape, at: Location | None = None) -> Shape:
        if isinstance(shape, int):
            return 1 if shape == 1 else (1,) * shape
        if isinstance(shape, str):
            if shape not in self.structs:
                remedy = f"declare 'struct {shape} {{ ... }}', above any struct that holds one"
                raise error("pancake-scope", f"struct '{shape}' is not declared", at, remedy)
            return shape
        members = tuple([self.normal(member, at) for member in shape])
        if self.size(members) > MAX_SHAPE:
            raise error("pancake-limit", f"a shape has over {MAX_SHAPE} words", at, "keep it in memory")
        return members

    def size(self, shape: Shape) -> int:
        if isinstance(shape, int):
            return shape
        if isinstance(shape, str):
            return self._sizes[shape]
        return sum([self.size(member) for member in shape])

    def members(self, shape: Shape) -> dict[int | str, Shape]:
        """What `.member` can select from a shape in normal form, in the order of memory."""
        if isinstance(shape, str):
            return {name: member for name, member in self.structs[shape].items()}  # noqa: C416
        return dict(enumerate(shape)) if isinstance(shape, tuple) else {}


def spell(shape: Shape) -> str:
    return "{" + ",".join([spell(member) for member in shape]) + "}" if isinstance(shape, tuple) else str(shape)
