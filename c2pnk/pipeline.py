"""Every pass, in order. Nothing changes the program outside these lists."""

from collections.abc import Callable
from functools import partial

from c2pnk.analysis import homes, points_to
from c2pnk.base import deep_stack
from c2pnk.boundary import decide
from c2pnk.boundary import lint as boundary_lint
from c2pnk.contracts import clauses, dynamic, found, static
from c2pnk.emit import outputs, pancake, word_stores
from c2pnk.emit.work import Work
from c2pnk.frontend.load import load
from c2pnk.ir import verify
from c2pnk.layout import heap, remarks
from c2pnk.layout import lint as layout_lint
from c2pnk.layout.stack import RECURSION_BYTES
from c2pnk.passes import manager
from c2pnk.passes.cake import (
    addresses,
    base_register,
    branch_layout,
    conditions,
    constants,
    dead_variables,
    defaults,
    entry_parameters,
    long_blocks,
    loop_scopes,
    merge_loops,
    multiplication,
    narrow_fields,
    operators,
    parking,
    stub_calls,
)  # fmt: skip
from c2pnk.passes.lower import (
    blocks,
    bulk,
    calls,
    division,
    entries,
    exits,
    frames,
    goto,
    immediates,
    memory,
    named_globals,
    origins,
    routines,
    scalars,
    scopes,
    shifts,
    targets,
)  # fmt: skip
from c2pnk.passes.readable import chains, fields, loops, macros, offsets, parameters, structs, variables
from c2pnk.passes.simplify import (
    cells,
    dead_code,
    error_paths,
    forward,
    frozen_copies,
    hoist,
    inline,
    jump_threading,
    naming,
    settled,
    specialise,
    stops,
    substitute,
    unroll,
    updates,
)  # fmt: skip
from c2pnk.request import Request, Translation

whole, each = manager.Pass[Work], manager.Each[Work]  # a pass takes the whole program, or each function in turn

# fmt: off
_CLEAN_UP = each("clean-up", lambda d, w: w.clean_up.run(w.function, d.body))
_TIDY = each("tidy", lambda d, w: blocks.tidy(d.body))
_MASKS = each("masks", lambda d, w: forward.drop_masks(d.body))
_POWERS = each("powers-of-two", lambda d, w: division.to_masks(d))
_SCALARS = each("scalars", lambda d, w: scalars.split_locals(d.body))
_THREAD = each("jump-threading", lambda d, w: jump_threading.run(d.body))
_CONDITIONS = each("conditions", lambda d, w: conditions.shape(d.body))
_SUBSTITUTE = each("substitute", lambda d, w: substitute.single_uses(d.body, w.effects, keep_named=not w.fast))

_FRONT = (
    whole("parse", lambda w: w.start(load(w.request))),
    whole("contracts", lambda w: clauses.settle(w.component, w.program, w.request)),
    each("goto", lambda d, w: goto.remove(d.body), (verify.GOTO,)),
    _TIDY,
    whole("boundary", lambda w: w.keep(decide.decide(w.component, w.program, w.request))),
    each("calls", lambda d, w: calls.lower(d.body, w.program.functions, w.boundary.callees), (verify.INVOKE,)),
    _SCALARS,
    whole("entries", lambda w: entries.add(w.program, w.boundary.entered, w.boundary.mailbox)),
    whole("boundary-lint", lambda w: w.report(boundary_lint.check(w.component, w.boundary, w.program, w.request))),
    whole("immediates", lambda w: immediates.settle(w.program)),
)
_PROMISES = (
    whole("promises", lambda w: w.promise(static.check(w.component, w.program, w.boundary.escaped))),
    whole("promise-checks", lambda w: dynamic.add_checks(w.promised, w.boundary.escaped, w.request.check_promises)),
)
_HOMES = (
    whole("points-to", lambda w: w.learn(points_to.analyse(w.program, w.boundary.escaped, w.boundary.named_by_c))),
    whole("homes", lambda w: w.settle(homes.decide(w.component, w.facts.escaped, w.boundary.entered))),
    whole("thaw", lambda w: static.thaw_start_up(w.program)),
    whole("targets", lambda w: targets.annotate(w.program, w.facts), (verify.ORIGIN,)),
    whole("address-tests", lambda w: w.remark(remarks.address_tests(w.program, w.homes))),
)
_OPERATIONS = (
    _POWERS,
    each("division", lambda d, w: division.lower(d.body, w.fast), (verify.DIVISION,)),
    each("shifts", lambda d, w: shifts.lower(d.body, w.fast), (verify.SHIFT,)),
    each("bulk", lambda d, w: bulk.lower(d.body, w.homes), (verify.BULK,)),
)
_MEMORY = (
    whole("frames", lambda w: w.move(*frames.allocate(w.program, w.homes, w.request.stack_size or RECURSION_BYTES))),
    each("memory", lambda d, w: memory.lower(d.body, w.homes, w.fast, w.component.strict_alignment),
         (verify.SHARED_LOAD,)),
)
_EXITS = each("exits", lambda d, w: exits.lower(d.body))
_LAYOUT = (
    whole("long-blocks", lambda w: long_blocks.split(w.program)),
    whole("layout", lambda w: w.place(heap.lay_out(w.program, w.homes))),
    whole("layout-lint", lambda w: w.report([*layout_lint.check(w.component), *layout_lint.check_size(w.heap)])),
)
_DECLARE = each("declarations", lambda d, w: scopes.declare(d))
_LINK = (
    each("addresses", lambda d, w: addresses.launder(d, w.homes)),
    whole("routines", lambda w: routines.link(w.program, w.heap.size), (verify.ROUTINE,)),
    each("origins", lambda d, w: origins.fill(d.body, w.function.location), (verify.UNPLACED,)),
    whole("pancake", pancake.build),
)
_WRITE = whole("outputs", outputs.write)

READABLE = (  # -O1 removes only what the translator itself added
    *_FRONT, *_PROMISES, *_HOMES,
    _SUBSTITUTE, _MASKS, *_OPERATIONS,
    each("dead-code", lambda d, w: dead_code.remove(d.body, keep_named=True)),
    _SUBSTITUTE,
    whole("named-globals", lambda w: named_globals.promote(w.program, w.homes)),
    _MASKS, _TIDY,
    whole("struct-parameters", lambda w: parameters.borrow(w.program, w.effects)),
    each("field-offsets", lambda d, w: offsets.name(d.body)),
    *_MEMORY,
    whole("macros", lambda w: macros.make(w.program)),
    each("field-reads", lambda d, w: fields.gather(d.body)),
    each("chains", lambda d, w: chains.flatten(d.body)),
    _EXITS,
    each("primed-loops", lambda d, w: loops.prime(d.body)),
    *_LAYOUT,
    each("local-structs", lambda d, w: structs.name(d.body, w.homes)),
    _DECLARE,
    whole("variables", lambda w: variables.name(w.program)),
    *_LINK, _WRITE,
)
FAST = (  # -O2
    *_FRONT,
    whole("found-promises", lambda w: w.configure(
        *found.find(w.component, w.program, w.boundary.escaped, w.request.configuration))),
    *_PROMISES,
    each("error-paths", lambda d, w: error_paths.merge(d)),
    each("empty-stubs", lambda d, w: stub_calls.drop_empty(d.body) if w.request.whole else d.body),
    whole("inline", lambda w: inline.run(w.program)),
    each("stops", lambda d, w: stops.end_paths(d.body)),
    *_HOMES,
    whole("cells", lambda w: cells.split(w.program, w.homes)),
    whole("settled", lambda w: settled.mark(w.program, w.homes)),
    whole("specialise", lambda w: w.assume(*specialise.run(w.program, w.homes, w.configured))),
    _POWERS,
    whole("frozen-copies", lambda w: frozen_copies.make(w.program, w.homes)),
    whole("constants", lambda w: constants.pool(w.program) if w.configured else None),
    each("name-loads", lambda d, w: naming.loads(d.body, w.homes)),
    _CLEAN_UP, _THREAD, _CONDITIONS,
    each("unroll", lambda d, w: unroll.run(d.body)),
    _CLEAN_UP, _SCALARS, _THREAD, _CLEAN_UP, *_OPERATIONS,
    each("repeat-stubs", lambda d, w: stub_calls.repeat(d.body) if w.request.whole else d.body),
    each("updates", lambda d, w: updates.read_early(d.body)),
    _CLEAN_UP,
    each("counters", lambda d, w: multiplication.follow_counters(d.body)),
    each("name-parts", lambda d, w: naming.in_loops(d.body)),
    _CLEAN_UP,
    each("hoist", lambda d, w: hoist.run(d.body, w.effects)),
    each("name-parts", lambda d, w: naming.in_loops(d.body, w.homes)),
    _CLEAN_UP,
    each("merge-loops", lambda d, w: merge_loops.run(d.body)),
    _SUBSTITUTE, _MASKS,
    each("multiplication", lambda d, w: multiplication.to_shifts(d.body)),
    each("defaults", lambda d, w: defaults.hoist(d.body)),
    _CONDITIONS, _TIDY, *_MEMORY, _EXITS,
    whole("stub-operands", lambda w: stub_calls.trim(w.program) if w.request.whole else None),
    each("join-stubs", lambda d, w: stub_calls.join(d.body, w.effects) if w.request.whole else d.body),
    each("narrow-fields", lambda d, w: narrow_fields.by_words(d.body, w.homes)),
    each("intervals", lambda d, w: conditions.Intervals().run(d.body)),
    each("operators", lambda d, w: operators.choose(d.body)),
    whole("inline-routines", lambda w: routines.mark_inline(w.program)),
    whole("parking", lambda w: parking.run(w.program)),
    each("branch-layout", lambda d, w: branch_layout.run(d.body)),
    whole("entry-parameters", lambda w: entry_parameters.trim(w.program)),
    *_LAYOUT,
    each("base-register", lambda d, w: base_register.use(d, w.heap)),
    each("loop-scopes", lambda d, w: loop_scopes.close(d.body)),
    _DECLARE,
    each("dead-variables", lambda d, w: dead_variables.release(d)),
    *_LINK,
    whole("word-stores", word_stores.run),
    _WRITE,
)
# fmt: on


def translate(request: Request, after: Callable[[str, Work], None] | None = None) -> Translation:
    """`after` is shown the work once each pass is done."""
    return _run(request, FAST if request.level == 2 else READABLE, after).translation


def examine(request: Request) -> Work:
    """Up to the layout. Faults of layout, promises and the boundary are in the result, and are not raised."""
    passes = FAST if request.level == 2 else READABLE
    return _run(request, passes[: passes.index(_LAYOUT[-1]) + 1], None)


def _run(request: Request, passes: tuple[manager.Step[Work], ...], after: Callable[[str, Work], None] | None) -> Work:
    work = Work(request)
    deep_stack.run(partial(manager.run, passes, work, after))
    return work
