"""Where the output has to test an address at run time."""

from c2pnk.analysis.homes import Homes
from c2pnk.base.diagnostics import Diagnostic
from c2pnk.ir import walk
from c2pnk.ir.nodes import Bulk
from c2pnk.ir.symbols import Program


def address_tests(program: Program, homes: Homes) -> list[Diagnostic]:
    body = program.statements()
    places = [node.access.location for node in walk.accesses(body) if homes.space(node.access.targets) == "any"]
    places += [s.location for s in walk.statements(body) if isinstance(s, Bulk) and "any" in homes.spaces(s)]
    text = "this address may be on the heap or in C memory, so it is tested at run time"
    remedy = "mark the heap object PNK_SHARED, or keep the two kinds of pointer apart"
    return [Diagnostic("remark", "address-test", text, place, remedy) for place in dict.fromkeys(places)]
