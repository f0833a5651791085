"""What the translator says of its own work. A wrong hint can lose a proof, and can never make one."""

from collections.abc import Mapping
from typing import Any

from c2pnk.prove.advice import Hints, Home


def read(report: Mapping[str, Any]) -> Hints:
    def home(row: Mapping[str, Any], offset: int) -> Home:
        return Home(row["name"], row["size"], int((row["at"] or ":0").rpartition(":")[2]), offset)

    rows = report["memory"]["objects"]
    heap = [home(row, row["offset"]) for row in rows if row["home"] == "heap"]
    slots, in_c = list(heap), []
    for row in rows:
        slot = next((slot for slot in slots if slot.name == f"&{row['name']}"), None)
        if row["home"] == "C memory" and slot:
            slots.remove(slot)
            in_c.append(home(row, slot.offset))
    tags = report["manifest"]["function_tags"]
    translated = {function["name"] for function in report["functions"]["translated"]}
    frozen = {promise["subject"] for promise in report["promises"] if promise.get("found")}
    return Hints(heap, in_c, translated, tags, report["level"] > 1, frozen)
