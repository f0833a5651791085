"""Seeded register blocks, reached in every way that C allows: the device must see the accesses that clang makes."""

import random

import pytest
from support import needs_program
from translating import LEVELS, request

from c2pnk.compare.compare import compare
from c2pnk.compare.scenario.file import load_scenario
from c2pnk.toolchain.backend import StandIn

WIDTHS = {"uint8_t": 8, "int16_t": 16, "uint16_t": 16, "uint32_t": 32, "int32_t": 32, "uint64_t": 64}
# Where `volatile` is written: on the type, on a typedef, on the members, or in a cast.
BLOCKS = [
    "((volatile struct plain *)device)->", "(*(volatile struct plain *)device).", "((block_t *)device)->",
    "((block_t *)device)[n & 1].", "((struct marked *)device)->", "((volatile struct outer *)device)->block.",
    "((volatile struct outer *)device)->blocks[n & 1].", "(&((volatile struct outer *)device)->block)->",
    "((struct holder *)device)->block.", "(n ? (block_t *)device : (block_t *)device + 1)->",
]  # fmt: skip
USES = [
    "return {};", "{} = n;", "{} |= 1;", "{} -= n;", "{}++;", "return {}--;", "(void){};", "return {} = n;",
    "return n && {};", "if ({} & 1) return 1;", "return (uint8_t)({} >> 1);", "return {} ?: 3;",
    "switch ({}) {{ case 1: return 2; case 2: return 3; }}", "uint64_t copy = {}; return copy + copy;",
]  # fmt: skip


def members(generator, depth=0):
    """Declarations, with `@` where a qualifier may go, and the ways to name each scalar in them."""
    text, paths = "", []
    for _ in range(generator.randint(2, 5)):
        name, (type_, bits) = f"m{generator.getrandbits(24)}", generator.choice(list(WIDTHS.items()))
        match generator.choice(["scalar", "array", "bits", "bits", *(["nested", "anonymous"] if depth < 2 else [])]):
            case "scalar":
                text, paths = f"{text}@{type_} {name}; ", [*paths, name]
            case "array":
                text, paths = f"{text}@{type_} {name}[2]; ", [*paths, f"{name}[n & 1]"]
            case "bits":
                low = generator.randint(1, bits - 1)
                text += f"struct {{ @{type_} {name}a : {low}, {name}b : {bits - low}; }}; "
                paths += (f"{name}a", f"{name}b")
            case kind:
                inner, inside = members(generator, depth + 1)
                name = name if kind == "nested" else ""
                text += f"{generator.choice(['struct', 'union'])} {{ {inner}}} {name}; "
                paths += (f"{name}.{path}".lstrip(".") for path in inside)
    return text, paths


def driver(seed, functions=40):
    generator = random.Random(seed)
    fields, paths = members(generator)
    text = f"""#include <stdint.h>
        struct plain {{ {fields.replace("@", "")} }};
        struct marked {{ {fields.replace("@", "volatile ")} }};
        typedef volatile struct plain block_t;
        struct outer {{ struct plain block, blocks[2]; }};
        struct holder {{ uint64_t before; block_t block; }};
        char *device;\n"""
    for number in range(functions):
        use = generator.choice(USES).format(generator.choice(BLOCKS) + generator.choice(paths))
        text += f"uint64_t f{number}(uint32_t n) {{ {use} return 0; }}\n"
    calls = "\n".join(f"c.f{number}(random(0, 3))" for number in range(functions))
    scenario = f"""version = 1
        events = 3
        script = "c.device = region('device', 4096, device=True)"
        [[event]]
        name = "each use"
        do = '''\nwrite(c.device, random_bytes(4096))\n{calls}'''"""
    return text, scenario


def check(directory, seed, level):
    text, scenario = driver(seed)
    (directory / "device.toml").write_text(scenario)
    wanted = request(directory, text, flags=["--target=aarch64-none-elf"], level=level, strict=True)
    return compare(wanted, load_scenario(directory / "device.toml"), StandIn())


@needs_program("clang", "ld.lld")
@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("seed", range(2))
def test_a_device_sees_the_same_accesses(tmp_path, seed, level):
    assert check(tmp_path, seed * 2 + level, level).volatile_accesses > 100
