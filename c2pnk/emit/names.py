"""The one owner of names in a Pancake file."""

import re
from collections.abc import Container, Iterable, Sequence
from itertools import count

from c2pnk.pancake.lexer import KEYWORDS

# Later builds of cake reserve more words, `main` is special, `@base` and its kin are not foreign calls, and the
# preprocessor has names of its own.
_RESERVED = KEYWORDS | {"try", "catch", "throw", "exception", "main", "base", "top", "biw", "defined", "unix", "linux"}
# pancake-transpiler refuses a variable that has one of these names.
VERIFIERS = {
    "heap", "local_mem", "shared_mem", "gv", "read", "write", "wildcard", "acc", "alen", "old", "result", "retval",
    "bounded", "bounded8", "bounded16", "bounded32", "bounded64",
}  # fmt: skip


def identifier(text: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_]", "_", text)
    return (
        f"c_{name}"
        if name in _RESERVED or not name or name[0].isdigit() or name.startswith(("__", "_Pragma"))
        else name
    )


class Names:
    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = set(taken)
        self._tried: dict[str, int] = {}

    def fresh(self, wanted: str, also_taken: Container[str] = ()) -> str:
        name = identifier(wanted)
        for number in count(self._tried.get(name, 1)):
            candidate = name if number == 1 else f"{name}_{number}"
            if candidate not in self.taken and candidate not in also_taken:
                break
        self._tried[name] = number
        self.taken.add(candidate)
        return candidate

    def first_free(self, wanted: Sequence[str], also_taken: Container[str] = ()) -> str:
        free = (name for name in map(identifier, wanted) if name not in self.taken and name not in also_taken)
        return self.fresh(next(free, wanted[0]), also_taken)

    def release(self, names: Iterable[str]) -> None:
        """Let names be used again, as their scope has ended."""
        for name in names:
            self.taken.discard(name)
            self._tried.pop(name, None)
            self._tried.pop(name.rpartition("_")[0], None)
