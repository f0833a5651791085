"""Values for terms, and a quick search for values that satisfy facts.

Most queries are satisfiable, and finding that out here saves the solver's start-up.
"""

import random
from collections.abc import Callable, Sequence
from typing import Any

from c2pnk.prove import terms
from c2pnk.prove.terms import ONES, Term, signed

_MEANINGS: dict[str, Callable[..., int]] = {
    "zero": lambda a: a == 0,
    "ult": lambda a, b: a < b,
    "slt": lambda a, b: signed(a) < signed(b),
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "mul": lambda a, b: a * b,
    "mulhi": lambda a, b: a * b >> 64,
    "shl": lambda a, b: a << min(b, 64),
    "lshr": lambda a, b: a >> min(b, 64),
    "ashr": lambda a, b: signed(a) >> min(b, 64),
    "udiv": lambda a, b: a // b if b else 0,
    "urem": lambda a, b: a % b if b else a,
}
_MOVES = 8
_KEPT = 6


class Sample:
    """A value for each symbol and each entry of a table. It is made up when it is first needed."""

    def __init__(self, seed: int = 0) -> None:
        self.given: dict[Any, int] = {}
        self._random = random.Random(seed)
        self._values: dict[Term, int] = {}

    def set(self, leaf: Any, value: int) -> None:
        self.given[leaf] = value
        root = leaf if isinstance(leaf, Term) else leaf[0]
        self._values = {term: known for term, known in self._values.items() if root not in term.symbols}

    def value(self, term: Term) -> int:
        if (found := self._values.get(term)) is None:
            found = self._values[term] = int(self._compute(term)) & ONES
        return found

    def _compute(self, term: Term) -> int:
        op, args = term.op, term.args
        if op == "const":
            return int(term.data)
        if op == "sum":
            return int(term.data[0] + sum([k * self.value(arg) for arg, k in zip(args, term.data[1], strict=True)]))
        if op == "bits":
            parts = [
                (self.value(arg) << 64 + by >> 64) & mask for arg, (by, mask) in zip(args, term.data[1], strict=True)
            ]
            return int(term.data[0] + sum(parts))
        if op == "ite":
            return self.value(args[1 if self.value(args[0]) else 2])
        if op == "put":
            word, shift, part = map(self.value, args)
            return word & ~(terms.low(term.data) << shift) | part << shift
        if op == "sext":
            return signed(self.value(args[0]), term.data)
        if op == "address":
            return self.value(within) if (within := term.data[0].within) else (term.number + 1) << 32
        if op not in ("symbol", "select"):
            return _MEANINGS[op](*map(self.value, args))
        if isinstance(leaf := self.leaf(term), Term) and leaf is not term:
            return self.value(leaf)
        if leaf not in self.given:
            self.given[leaf] = self._any() & term.mask
        return self.given[leaf]

    def leaf(self, term: Term) -> Any:
        """A symbol itself; and for a `select`, the word that was stored, or the table and index."""
        if term.op == "symbol":
            return term
        table, index = term.args[0], self.value(term.args[1])
        while table.args:
            if table.op == "store" and self.value(table.args[1]) == index:
                return table.args[2]
            table = table.args[0 if table.op == "store" else 1 if self.value(table.args[0]) else 2]
        return terms.ZERO if table is terms.ZEROS else (table, index)

    def _any(self) -> int:
        return self._random.getrandbits(self._random.choice((2, 5, 5, 16, 64)))

    def successor(self, facts: Sequence[Term]) -> "Sample":
        """A copy, which remembers the values of just the terms in these facts."""
        other = Sample()
        other.given, other._random = dict(self.given), self._random
        other._values = {term: self._values[term] for term in _within(facts) if term in self._values}
        return other

    def satisfy(self, facts: Sequence[Term]) -> bool:
        for _ in range(_MOVES):
            false = [fact for fact in facts if not self.value(fact)]
            if not false:
                return True
            self._steer(self._random.choice(false), 1)
        return all(map(self.value, facts))

    def _steer(self, term: Term, wanted: int) -> None:
        """Changes one leaf, so that the term may come nearer to a value."""
        op, args, wanted = term.op, term.args, wanted & ONES
        free = [n for n, arg in enumerate(args) if arg.symbols]
        if op in ("symbol", "select"):
            if isinstance(leaf := self.leaf(term), Term) and leaf is not term:
                self._steer(leaf, wanted)
            else:
                self.set(leaf, wanted & term.mask)
        elif free:
            values, n = list(map(self.value, args)), self._random.choice(free)
            self._steer(*self._operand(term, wanted, values, n))

    def _operand(self, term: Term, wanted: int, values: list[int], n: int) -> tuple[Term, int]:
        op, args = term.op, term.args
        if op == "zero":
            return args[0], 0 if wanted else args[0].mask & (self._any() or 1) or args[0].mask
        if op == "sum" and any(arg.symbols & args[n].symbols for arg in args if arg is not args[n]):
            return args[n], self._random.choice((0, ONES, ONES >> 33, 1 << 31))  # most often a test for wrapping
        if op == "sum":
            return args[n], values[n] + signed(wanted - self.value(term)) // term.data[1][n]
        if op == "bits":
            by, mask = term.data[1][n]
            return args[n], values[n] & ~(mask << 64 >> 64 + by) | (wanted & mask) << 64 >> 64 + by
        if op in ("ult", "slt"):
            edge = values[1 - n] + (2 * n - 1) * wanted
            is_below = bool(wanted) != bool(n)
            return args[n], self._random.choice((edge, edge % 7 if is_below else edge + 2, 0 if is_below else edge))
        if op == "ite":
            taken = 1 if values[0] else 2
            is_stuck = not args[taken].symbols or values[3 - taken] == wanted or self._random.random() < 0.2
            return (args[0], int(not values[0])) if is_stuck else (args[taken], wanted)
        if op == "lshr":
            return args[0], values[0] ^ (values[0] >> values[1] % 64 ^ wanted) << values[1] % 64
        if op in ("and", "or") and values[n] == wanted and 1 - n < len(args):
            return args[1 - n], wanted
        if op == "and" and not wanted and term.mask > 1:  # most often a test for a power of two
            return args[n], self._random.choice((0, 1, 3, 4))
        return args[n], wanted if op in ("and", "or", "sext", "urem") else self._any()


class Samples:
    """The latest few that were of use. One of them is most often near to what the next query wants."""

    def __init__(self) -> None:
        self._kept = [Sample()]

    def _nearest(self, facts: Sequence[Term]) -> tuple[int, Sample]:
        best = len(facts) + 1, self._kept[0]
        for sample in self._kept:
            if (false := sum([not sample.value(fact) for fact in facts])) < best[0]:
                best = false, sample
            if not false:
                break
        return best

    def _keep(self, sample: Sample) -> Sample:
        self._kept = [sample, *(other for other in self._kept if other is not sample)][:_KEPT]
        return sample

    def example(self, facts: Sequence[Term], wanted: Sequence[Term]) -> list[int] | None:
        sample = self.satisfy(facts)
        return list(map(sample.value, wanted)) if sample else None

    def satisfy(self, facts: Sequence[Term]) -> Sample | None:
        false, sample = self._nearest(facts)
        if false and not (sample := sample.successor(facts)).satisfy(facts):
            return None
        return self._keep(sample)

    def learn(self, facts: Sequence[Term], value: Callable[[Term], int]) -> None:
        """Takes over the solver's values."""
        sample, inside = self._nearest(facts)[1].successor(()), sorted(_within(facts), key=lambda term: term.number)
        sample.given |= {term: value(term) for term in inside if term.op == "symbol"}
        for term in inside:
            if term.op == "select" and isinstance(leaf := sample.leaf(term), tuple):
                sample.given[leaf] = value(term)
        self._keep(sample)


def _within(facts: Sequence[Term]) -> set[Term]:
    found, pending = set(facts), list(facts)
    while pending:
        for arg in pending.pop().args:
            if arg not in found:
                found.add(arg)
                pending.append(arg)
    return found
