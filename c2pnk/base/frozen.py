"""The decorator for plain values."""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, cast, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """A dataclass that mypy keeps frozen. Python's own guard would treble the cost of making each node.

    Start-up makes over a hundred such classes, so `dataclass` is spared compiling all but their `__init__`.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__
    cls.__repr__ = _repr  # type: ignore[method-assign]
    made: Any = dataclass(slots=True, eq=False, repr=False)(cls)
    key = attrgetter("__class__", *(part.name for part in fields(made) if part.compare))
    made.__eq__ = lambda one, other: type(other) is made and key(one) == key(other)
    made.__hash__ = lambda one: hash(key(one))
    return cast(type[T], made)


def _repr(value: Any) -> str:
    shown = (f"{part.name}={getattr(value, part.name)!r}" for part in fields(value) if part.repr)
    return f"{type(value).__name__}({', '.join(shown)})"
