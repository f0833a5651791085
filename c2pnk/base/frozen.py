"""The decorator for plain values."""

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """A dataclass that mypy keeps frozen. Python's own guard would treble the cost of making each node.

    Start-up makes over a hundred such classes, so `dataclass` is also spared writing a docstring and a `repr` for each.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__
    cls.__repr__ = _repr  # type: ignore[method-assign]
    return dataclass(slots=True, unsafe_hash=True, repr=False)(cls)


def _repr(value: Any) -> str:
    shown = (f"{part.name}={getattr(value, part.name)!r}" for part in fields(value) if part.repr)
    return f"{type(value).__name__}({', '.join(shown)})"
