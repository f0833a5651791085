"""A link that becomes a whole domain: every C source in it is translated, those in archives too."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from c2pnk.base import rules
from c2pnk.base.diagnostics import Diagnostic, InputError, Location, error
from c2pnk.integrate.build import symbols
from c2pnk.integrate.build.symbols import TrialLink

_UNDEFINED = re.compile(r"nothing defines '(.+)'")
_REMEDY = "build it from C in this same run, after cleaning, or mark what it defines PNK_FFI"


def refuse_unseen(trial: TrialLink, seen: Collection[str], defined: Mapping[str, symbols.Symbol]) -> None:
    """What a file with no known source defines must not lose to a default that has one."""
    for name in (*rules.ENTRY_POINTS, *(name for name, symbol in defined.items() if symbol.is_weak)):
        definer = next(iter(trial.files.get(name, ())), None)
        if definer and definer not in seen and "libmicrokit.a(" not in definer:
            raise error("whole", f"defines '{name}', and has no source to translate", Location(definer), _REMEDY)


@contextmanager
def naming_definers(trial: TrialLink) -> Iterator[None]:
    """Say in which object or archive the C build finds a function that has no source."""

    def named(fault: Diagnostic) -> Diagnostic:
        found = _UNDEFINED.fullmatch(fault.text) if fault.code == "undefined-function" else None
        if not found or found[1] not in trial.files:
            return fault
        text = f"'{found[1]}' comes from {trial.files[found[1]][0]}, which has no source to translate"
        return replace(fault, text=text, remedy=_REMEDY)

    try:
        yield
    except InputError as failure:
        raise InputError(map(named, failure.diagnostics)) from None
