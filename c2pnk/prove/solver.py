"""Asking Bitwuzla whether facts imply a goal."""

import time
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import bitwuzla
from bitwuzla import Kind

from c2pnk.prove import terms
from c2pnk.prove.advice import Sampler
from c2pnk.prove.terms import ONE, ONES, ZERO, Term

Facts = frozenset[Term]

_OPERATORS = {
    "and": Kind.BV_AND, "or": Kind.BV_OR, "xor": Kind.BV_XOR, "mul": Kind.BV_MUL, "shl": Kind.BV_SHL,
    "lshr": Kind.BV_SHR, "ashr": Kind.BV_ASHR,
}  # fmt: skip
_HARD = ("udiv", "urem", "mulhi")  # too hard bit by bit, so all but unknown functions
_NARROW = 1 << 16  # a dividend below this is divided by a constant bit by bit after all
_QUERY_SECONDS = 10


class OutOfTime(Exception):
    """The proof's CPU time is used up."""


def relevant(facts: Facts, symbols: Iterable[Term]) -> Facts:
    """The facts that bear on these symbols, directly or through each other."""
    known, rest = set(symbols), list(facts)
    while True:
        others = []
        for fact in rest:
            if fact.symbols and known.isdisjoint(fact.symbols):
                others.append(fact)
            else:
                known |= fact.symbols
        if len(others) == len(rest):
            return facts.difference(rest)
        rest = others


def at_a_glance(facts: Facts, goal: Term, depth: int = 4) -> bool | None:
    if goal is ONE or goal in facts:
        return True
    if goal is ZERO or terms.is_zero(goal) in facts:
        return False
    if depth and goal.op in ("zero", "and") and all(arg.mask == 1 for arg in goal.args):
        parts = [at_a_glance(facts, arg, depth - (goal.op == "and")) for arg in goal.args]
        if False in parts or None not in parts:
            return all(parts) == (goal.op == "and")
    return None


class Solver:
    """Only "unsatisfiable" ever counts towards a proof. With `log`, each such query is written there."""

    def __init__(self, seconds: float, log: Path | None = None, sampler: Sampler | None = None) -> None:
        self.deadline, self.log, self.queries = time.process_time() + seconds, log, 0
        self._manager = bitwuzla.TermManager()
        self._word = self._manager.mk_bv_sort(64)
        self._words: dict[Term, Any] = {}
        self._truths: dict[Term, Any] = {}
        self._entries: dict[tuple[Term, Term], Any] = {}
        self._functions: dict[Any, Any] = {}
        self._special: dict[Term, frozenset[Term]] = {}
        self._answers: dict[Facts, bool] = {}
        self._reasons: dict[Term, list[Facts]] = {}  # what has been shown to imply each goal
        self._options = bitwuzla.Options()
        self._options.set(bitwuzla.Option.PRODUCE_MODELS, True)
        self._options.set(bitwuzla.Option.PP_NORMALIZE, False)  # these two cost more than they save on small queries
        self._options.set(bitwuzla.Option.PP_SKELETON_PREPROC, False)
        self.sampler = sampler

    def check_time(self) -> None:
        if time.process_time() > self.deadline:
            raise OutOfTime

    def _is_known(self, facts: Facts, goal: Term) -> bool | None:
        if (answer := at_a_glance(facts, goal)) is not None:
            return answer
        return any(used <= facts for used in self._reasons.get(goal, ())) or None

    def holds(self, facts: Facts, goal: Term) -> bool:
        answer = self._is_known(facts, goal)
        return self._shown(facts, [goal]) if answer is None else answer

    def holds_together(self, facts: Facts, goals: Iterable[Term]) -> bool:
        """In at most one query."""
        rest = [goal for goal in goals if not self._is_known(facts, goal)]
        return not rest or self._shown(facts, rest)

    def all_hold(self, facts: Facts, goals: Sequence[Term]) -> bool:
        return self.holds_together(facts, goals) or all(self.holds(facts, goal) for goal in goals)

    def _shown(self, facts: Facts, goals: list[Term]) -> bool:
        whole = terms.both(map(terms.truth, goals))
        used = relevant(facts, whole.symbols)
        is_shown = self.impossible(used | {terms.is_zero(whole)})
        for goal in goals if is_shown else ():
            self._reasons.setdefault(goal, []).append(used)
        return is_shown

    def impossible(self, facts: Facts) -> bool:
        if facts not in self._answers:
            self._answers[facts] = self.example(facts, ()) is None
        return self._answers[facts]

    def constant(self, facts: Facts, term: Term) -> int | None:
        """The value that the facts force on a term, if they do."""
        if term.op == "const":
            return term.value
        found = self.example(relevant(facts, term.symbols), [term])
        return found[0] if found and self.holds(facts, terms.eq(term, terms.const(found[0]))) else None

    def example(self, facts: Facts, wanted: Sequence[Term]) -> list[int] | None:
        """Values of the wanted terms under which the facts hold. None if there are none; empty if it cannot tell."""
        self.check_time()
        ordered = sorted(facts, key=lambda fact: fact.number)
        if self.sampler and (values := self.sampler.example(ordered, wanted)) is not None:
            return values
        self.queries += 1
        solver = bitwuzla.Bitwuzla(self._manager, self._options)
        now = time.process_time()
        limit = min(self.deadline, now + _QUERY_SECONDS)
        soonest = time.monotonic() + limit - now  # this clock is much the cheaper to read
        solver.configure_terminator(lambda: time.monotonic() > soonest and time.process_time() > limit)
        solver.assert_formula(*map(self._truth, ordered), *self._axioms(ordered))
        result = solver.check_sat()
        if result == bitwuzla.Result.UNSAT:
            if self.log:
                (self.log / f"{self.queries:06}.smt2").write_text(solver.print_formula("smt2", 10))
            return None
        if result != bitwuzla.Result.SAT:
            self.check_time()
            return []

        def value(term: Term) -> int:
            return int(solver.get_value(self._term(term)).value(16), 16)

        if self.sampler:
            self.sampler.learn(ordered, value)
        return list(map(value, wanted))

    def _axioms(self, facts: Iterable[Term]) -> list[Any]:
        """No object is at the first page or wraps round, and no two overlap. A quotient or remainder has bounds."""
        mentioned = sorted(set().union(*map(self._special_in, facts)), key=lambda term: term.number)
        spans = [
            (term, terms.const(term.data[0].size)) for term in mentioned if term.op == "address" and term.data[0].size
        ]
        rules = [terms.ult(terms.sub(start, terms.const(4096)), terms.const(-8192 - n.data)) for start, n in spans]
        for (a, m), (b, n) in combinations(spans, 2):
            rules += [terms.ule(m, terms.sub(b, a)), terms.ule(n, terms.sub(a, b))]
        axioms = list(map(self._truth, rules))
        for term in (term for term in mentioned if term.op in _HARD):
            x, y = term.args
            most = x.mask // y.data if term.op == "udiv" and y.value else term.mask
            bounds = [self._term(x), most, *([self._do(Kind.BV_SUB, self._term(y), 1)] if term.op == "urem" else [])]
            axioms += [self._do(Kind.BV_ULE, self._term(term), bound) for bound in bounds]
            if term.op == "udiv" and y.value and _NARROW <= x.mask < 1 << 33:
                axioms.append(self._truth(terms.ult(terms.urem(x, y), y)))
        return axioms

    def _special_in(self, term: Term) -> frozenset[Term]:
        if term not in self._special:
            within = term.data[0].within if term.op == "address" else None
            inner = frozenset[Term]().union(*map(self._special_in, [within] if within else term.args))
            self._special[term] = inner | {term} if term.op in ("address", *_HARD) and not within else inner
        return self._special[term]

    def _do(self, kind: Any, *args: Any, indices: Sequence[int] = ()) -> Any:
        return self._manager.mk_term(kind, [self._number(a) if isinstance(a, int) else a for a in args], list(indices))

    def _number(self, value: int) -> Any:
        return self._manager.mk_bv_value(self._word, str(value & ONES), 10)

    def _times(self, word: Any, k: int) -> Any:
        if k & (k - 1) == 0:
            return self._shift(word, k.bit_length() - 1)
        return self._do(Kind.BV_MUL, word, k) if k < 1 << 20 or k.bit_count() < 9 else self._apply(k, word)

    def _shift(self, word: Any, by: int) -> Any:
        return self._do(Kind.BV_SHL if by > 0 else Kind.BV_SHR, word, abs(by)) if by else word

    def _apply(self, name: Any, *args: Any) -> Any:
        """A function about which nothing is known."""
        if name not in self._functions:
            sort = self._manager.mk_fun_sort([self._word] * len(args), self._word)
            self._functions[name] = self._manager.mk_const(sort, f"f{len(self._functions)}")
        return self._do(Kind.APPLY, self._functions[name], *args)

    def _truth(self, term: Term) -> Any:
        if term not in self._truths:
            do, args = self._do, term.args
            if term.op == "zero":
                made = do(Kind.NOT, self._truth(args[0]))
            elif term.op in ("ult", "slt"):
                made = do(Kind.BV_ULT if term.op == "ult" else Kind.BV_SLT, *map(self._term, args))
            elif term.op == "and" and args[0].mask == args[1].mask == 1:
                made = do(Kind.AND, *map(self._truth, args))
            elif term.op == "sum":  # as an equation, which the solver can substitute
                offset, parts = terms.linear(term)
                left = terms.total(0, [(part, k) for part, k in parts.items() if k > 0])
                right = terms.total(-offset, [(part, -k) for part, k in parts.items() if k < 0])
                made = do(Kind.DISTINCT, self._term(left), self._term(right))
            else:
                made = do(Kind.DISTINCT, self._term(term), 0)
            self._truths[term] = made
        return self._truths[term]

    def _term(self, term: Term) -> Any:
        if term not in self._words:
            self._words[term] = self._convert(term)
        return self._words[term]

    def _convert(self, term: Term) -> Any:
        do, op = self._do, term.op
        if op == "const":
            return self._number(term.data)
        if op == "address" and term.data[0].within:
            return self._term(term.data[0].within)
        if op in ("symbol", "address"):
            return do(Kind.BV_AND, self._manager.mk_const(self._word, f"v{term.number}"), term.mask)
        if op in ("zero", "ult", "slt"):
            return do(Kind.ITE, self._truth(term), 1, 0)
        if op == "ite":
            return do(Kind.ITE, self._truth(term.args[0]), *map(self._term, term.args[1:]))
        if op == "select":
            return self._entry(*term.args)
        args = list(map(self._term, term.args))
        if op == "sum":
            made = self._number(term.data[0])
            for arg, k in zip(args, term.data[1], strict=True):
                made = do(Kind.BV_ADD if k > 0 else Kind.BV_SUB, made, self._times(arg, abs(k)))
            return made
        if op == "bits":
            made = self._number(term.data[0])
            for arg, (shift, mask) in zip(args, term.data[1], strict=True):
                made = do(Kind.BV_OR, made, do(Kind.BV_AND, self._shift(arg, shift), mask))
            return made
        if op == "put":
            kept = do(Kind.BV_AND, args[0], do(Kind.BV_NOT, do(Kind.BV_SHL, terms.low(term.data), args[1])))
            return do(Kind.BV_OR, kept, do(Kind.BV_SHL, args[2], args[1]))
        if op == "sext":
            narrow = do(Kind.BV_EXTRACT, args[0], indices=(term.data - 1, 0))
            return do(Kind.BV_SIGN_EXTEND, narrow, indices=(64 - term.data,))
        if op == "urem":
            less = do(Kind.BV_SUB, args[1], 1)
            is_power = do(Kind.EQUAL, do(Kind.BV_AND, args[1], less), 0)
            return do(Kind.ITE, is_power, do(Kind.BV_AND, args[0], less), self._apply(op, *args))
        if op == "udiv" and term.args[1].value and term.args[0].mask < _NARROW:
            return do(Kind.BV_UDIV, do(Kind.BV_AND, args[0], term.args[0].mask), args[1])
        return self._apply(op, *args) if op in _HARD else do(_OPERATORS[op], *args)

    def _entry(self, table: Term, index: Term) -> Any:
        if (table, index) not in self._entries:
            do, args = self._do, table.args
            if table.op == "store":
                hit = self._truth(terms.eq(args[1], index))
                made = do(Kind.ITE, hit, self._term(args[2]), self._entry(args[0], index))
            elif table.op == "choice":
                made = do(Kind.ITE, self._truth(args[0]), self._entry(args[1], index), self._entry(args[2], index))
            else:
                made = do(Kind.BV_AND, self._apply(table, self._term(index)), table.mask)
            self._entries[table, index] = made
        return self._entries[table, index]
