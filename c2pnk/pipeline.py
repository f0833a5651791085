"""The passes, in order."""

from c2pnk.analysis import homes, points_to
from c2pnk.base import deep_stack
from c2pnk.base.diagnostics import stop_on_errors
from c2pnk.boundary import lint as boundary_lint
from c2pnk.boundary.settle import settle
from c2pnk.contracts import dynamic, static
from c2pnk.emit import outputs, self_check
from c2pnk.emit.outputs import Lowered
from c2pnk.frontend.load import load
from c2pnk.ir.verify import verified
from c2pnk.layout import heap, remarks, stack
from c2pnk.layout import lint as layout_lint
from c2pnk.passes import levels
from c2pnk.passes.lower import exits, frames, memory, targets
from c2pnk.request import Request, Translation


def translate(request: Request) -> Translation:
    def work() -> Translation:
        lowered = _lower(request)
        stop_on_errors(lowered.diagnostics)
        translation = outputs.write(lowered, request)
        self_check.check(translation, lowered)
        return translation

    return deep_stack.run(work)


def examine(request: Request) -> Lowered:
    """All but the writing. Faults of layout, promises and the boundary are in the result, and are not raised."""
    return deep_stack.run(lambda: _lower(request))


def _lower(request: Request) -> Lowered:
    fast = request.level == 2
    component = load(request)
    boundary = settle(component, request)
    promised = static.check(component, boundary)
    program = verified(
        dynamic.add_checks(promised, boundary.facts.escaped) if request.check_promises else promised.program
    )

    if fast:
        program = verified(levels.flatten(program))
    facts = points_to.analyse(program, boundary.escaped_globals())
    where = homes.decide(component, facts.escaped, boundary.plan.entered)
    program = targets.annotate(static.thaw_start_up(program), facts)
    tests = remarks.address_tests(program, where)

    program = verified(levels.fast(program, where) if fast else levels.readable(program, where))
    program, where = frames.allocate(program, where, request.stack_size or stack.RECURSION_BYTES)
    program = program.rewrite(lambda body: memory.lower(body, where, fast, component.strict_alignment))
    program = verified(program.rewrite(exits.lower))
    if fast:
        program = levels.finish(program, where)
    layout = heap.lay_out(program, where)

    faults = [*layout_lint.check(component), *boundary_lint.check(component, boundary, request), *promised.diagnostics]
    diagnostics = [*component.diagnostics, *faults, *layout_lint.check_size(layout), *tests]
    return Lowered(component, boundary, program, where, layout, promised.promises(), diagnostics)
