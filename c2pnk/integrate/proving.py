"""Handing a translation to the checker, and recording its answer."""

import tempfile
from dataclasses import asdict, replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from c2pnk import pipeline
from c2pnk.base.diagnostics import InputError, ToolError
from c2pnk.frontend.flags import normalise
from c2pnk.request import Request, Translation
from c2pnk.request.flags import for_clang

if TYPE_CHECKING:
    from c2pnk.prove.theorem import Subject
    from c2pnk.search.verdicts import Proof


def subject(request: Request, translation: Translation) -> "Subject":
    if not (find_spec("bitwuzla") and find_spec("ziglang")):
        raise ToolError("proving needs clang and a solver, which come as an extra", "pip install 'c2pnk[prove]'")
    from c2pnk.prove.theorem import Subject

    def with_real_paths(flags: tuple[str, ...]) -> list[str]:
        return [flag.replace("-ffile-prefix-map=", "-fmacro-prefix-map=", 1) for flag in for_clang(flags)]

    files, name = translation.files(), translation.name
    units = (*request.sources, *request.linked())
    sources = [(flags.path, [*with_real_paths(flags.arguments), "-D__C2PNK__"]) for flags in map(normalise, units)]
    ranks = [0 if n < len(request.sources) else 1 if unit in request.libraries else 2 for n, unit in enumerate(units)]
    pancake, file = files.get(f"{name}.pnk", translation.pancake), str(translation.edited or f"{name}.pnk")
    glue = {file: files.get(file, "") for file in (f"{name}_glue.c", f"{name}_layout.h")}
    flags = with_real_paths(translation.glue_flags)
    return Subject(
        sources,
        request.annotations,
        pancake,
        file,
        glue,
        flags,
        translation.report,
        translation.stubs,
        ranks,
        dict(request.configuration),
    )


def attempt(given: "Subject", **settings: Any) -> "Proof":
    from c2pnk.search.verdicts import Settings, prove

    return prove(given, Settings(**settings))


def with_contracts(request: Request, translation: Translation, **settings: Any) -> "Proof":
    """Proves the translation, and then the C's contracts and with `safety` its safety."""
    given = subject(request, translation)
    from c2pnk.contracts import verdicts
    from c2pnk.search.verdicts import Settings, run

    proof, chosen = attempt(given, **settings), Settings(**settings)
    if not (translation.checking or chosen.safety):
        return proof
    with tempfile.TemporaryDirectory(prefix="c2pnk-") as directory:
        sources = []
        for n, (path, flags) in enumerate(given.sources):
            text = translation.checking[n] if translation.checking else ""
            (whole := Path(directory, f"{n}.c")).write_text(f'#include "{path}"\n{text}', errors="surrogateescape")
            sources.append((whole, [*flags, "-DC2PNK_CONTRACTS"]))
        alone = given._replace(sources=sources, is_alone=True)
        run(alone, chosen, proof, lambda linked: verdicts.prove(linked, chosen, proof))
    proof.diagnostics = list(dict.fromkeys(proof.diagnostics))
    return proof


def recorded(translation: Translation, proof: "Proof") -> Translation:
    """Without times, so that the report stays the same from run to run."""
    verdicts = {row.function: row.verdict for row in proof.rows}
    record = {key: asdict(proof)[key] for key in ("contracts", "assumptions", "unreachable", "unchecked", "hashes")}
    return replace(
        translation, report={**translation.report, "proof": {"ok": proof.ok, "functions": verdicts, **record}}
    )


def translated(request: Request) -> Translation:
    """With `--prove`, raises `InputError` unless every function is proved."""
    translation = pipeline.translate(request)
    if not request.prove:
        return translation
    proof = with_contracts(request, translation)
    if not proof.ok:
        raise InputError([*translation.diagnostics, *proof.diagnostics])
    return recorded(translation, proof)
