"""What the rest of a link needs from the objects that are about to be replaced.

The translator sees only the component's sources. Left to itself it would drop the C symbol of anything that is not
an entry point, and a library's weak default would then take that symbol's place without a word.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping

from c2pnk.analysis.call_graph import reach
from c2pnk.base import rules
from c2pnk.base.frozen import frozen
from c2pnk.integrate.build.symbols import Symbol, TrialLink


@frozen
class Boundary:
    exports: tuple[str, ...]
    shared: tuple[str, ...]
    overridden: tuple[str, ...]  # weak definitions of ours that lose to another file's
    called_back: dict[str, str]  # our functions that a file which we call may call in turn, with that file

    @property
    def keep_in_c(self) -> tuple[str, ...]:
        return tuple(name for name in self.overridden if name not in self.shared)


def find(trial: TrialLink, our_files: Collection[str], defined: Mapping[str, Symbol]) -> Boundary:
    def files(name: str) -> list[str]:
        return trial.files.get(name, [])

    needed = [name for name in sorted(defined) if name in trial.roots or any(f not in our_files for f in files(name))]
    overridden = [name for name in needed if files(name) and files(name)[0] not in our_files]
    functions = [name for name in needed if defined[name].is_function and name not in overridden]
    callees = _files_called(trial, our_files)
    # The event loop calls the entry points, and never from within a call that the component makes.
    others = [name for name in functions if name not in rules.ENTRY_POINTS]
    called_back = {name: caller for name in others for caller in files(name) if caller in callees}
    exports = tuple(name for name in functions if name not in called_back)
    shared = tuple(name for name in needed if not defined[name].is_function)
    return Boundary(exports, shared, tuple(overridden), called_back)


def _files_called(trial: TrialLink, our_files: Collection[str]) -> set[str]:
    """The other files in which code may run during a call that ours make."""
    calls: dict[str, set[str]] = defaultdict(set)
    for name, (definer, *users) in trial.files.items():
        if name not in trial.data and name != "_GLOBAL_OFFSET_TABLE_":  # GNU ld credits that to the start-up file
            for user in users:
                calls[user].add(definer)
    return reach(our_files, calls.__getitem__).keys() - set(our_files)
