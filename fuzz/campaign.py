"""Judging many programs in parallel, in a directory that lets a run be resumed.

DIRECTORY/programs/     each program, and what it does natively; shared by all levels and back ends
DIRECTORY/VARIANT/      results.jsonl, and a copy of each program that did not run, with the reason
"""

import contextlib
import functools
import json
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, get_args

import click

from c2pnk.base.diagnostics import ToolError
from c2pnk.base.files import write_all
from c2pnk.cli.backend_options import backend_options
from c2pnk.cli.options import level_option
from c2pnk.request import target
from c2pnk.toolchain.backend import Backend
from fuzz.differential import Behaviour, Kind, Settings, Verdict, judge, run_natively

Make = Callable[[], bytes | dict[str, bytes]]  # a program's text, or that of each of its files by suffix
_FAULTS = ("wrong", "crashed", "timed out")
_FINE = ("ran", "set aside")


@dataclass(frozen=True)
class Campaign:
    settings: Settings
    directory: Path
    jobs: int
    retry: bool

    @property
    def platform(self) -> str:
        """What a program means depends on the architecture, and on the compiler if one is named."""
        compiler = [Path(word).name for word in os.environ.get("CC", "").split()]
        return "-".join([target.from_flags(self.settings.flags).architecture, *compiler])

    @property
    def results(self) -> Path:
        settings = self.settings
        strictness = "" if settings.strict else "-lenient"
        return self.directory / f"O{settings.level}-{settings.backend.name}-{self.platform}{strictness}"

    def with_flags(self, *flags: str) -> "Campaign":
        return replace(self, settings=replace(self.settings, flags=(*self.settings.flags, *flags)))

    def run(self, programs: Mapping[str, Make]) -> dict[str, Kind]:
        """The verdict on each named program, whose text is made only if it is needed."""
        self.results.mkdir(parents=True, exist_ok=True)
        log = self.results / "results.jsonl"
        known: dict[str, Kind] = dict(map(json.loads, log.read_text().splitlines())) if log.exists() else {}
        wanted = [name for name in programs if name not in known or (self.retry and known[name] not in _FINE)]
        with contextlib.ExitStack() as stack:
            pool = ProcessPoolExecutor(self.jobs)
            stack.callback(pool.shutdown, cancel_futures=True)
            file = stack.enter_context(log.open("a", buffering=1))
            futures = {pool.submit(self._judge, name, programs[name]): name for name in wanted}
            for number, future in enumerate(as_completed(futures), 1):
                name, verdict = futures[future], future.result()
                known[name] = verdict.kind
                file.write(json.dumps([name, verdict.kind]) + "\n")
                if verdict.kind not in _FINE or number % 50 == 0:
                    reason = verdict.detail.partition("\n")[0][:200]
                    click.echo(f"[{number}/{len(wanted)}] {name}: {verdict.kind} {reason}", err=True)
        return {name: known[name] for name in programs}

    def _judge(self, name: str, make: Make) -> Verdict:
        source = self.directory / "programs" / f"{name}.c"
        native = source.with_suffix(f".{self.platform}.json")
        # Some programs, and Csmith itself, write files where they run.
        with tempfile.TemporaryDirectory(prefix="c2pnk-fuzz-") as work, contextlib.chdir(work):
            if not source.exists():
                files = made if isinstance(made := make(), dict) else {".c": made}
                write_all(source.parent, {name + suffix: text for suffix, text in files.items()})
            if not native.exists():
                behaviour = run_natively(source, self.settings.flags, Path(work))
                write_all(native.parent, {native.name: json.dumps(behaviour and asdict(behaviour))})
            saved = json.loads(native.read_bytes())
            verdict = judge(source, saved and Behaviour(**saved), self.settings, Path(work))
        kept, reason = self.results / source.name, self.results / f"{name}.txt"
        if verdict.kind in _FINE:
            kept.unlink(missing_ok=True)
            reason.unlink(missing_ok=True)
        else:
            shutil.copy(source, kept)
            write_all(self.results, {reason.name: f"{verdict.kind}: {verdict.detail}\n"})
        return verdict


def report(title: str, kinds: Iterable[Kind]) -> bool:
    """Print the counts, and return whether there was no fault."""
    counts = Counter(kinds)
    judged = counts.total() - counts["set aside"]
    share = f" ({counts['ran'] / judged:.1%} of {judged} ran)" if judged else ""
    click.echo(f"{title}: {', '.join(f'{counts[kind]} {kind}' for kind in get_args(Kind))}{share}")
    return not any(kind in _FAULTS for kind in counts)


def campaign_options(directory: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add the options that the commands share, which reach the function as a `Campaign`, its first argument."""

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @click.option("-o", "output", type=click.Path(path_type=Path), default=directory, help="Results go here.")
        @click.option("-j", "--jobs", type=click.IntRange(1), default=os.cpu_count() or 1)
        @click.option("--target", "architecture", type=click.Choice(list(target.TARGETS)), help="Run under qemu-user.")
        @click.option("--strict/--no-strict", default=True, help="Refuse rather than leave a function in C.")
        @click.option("--timeout", type=click.IntRange(1), default=Settings.seconds, help="Seconds to build, or run.")
        @click.option("--retry", is_flag=True, help="Judge again the programs that did not run last time.")
        @level_option()
        @backend_options
        @functools.wraps(function)
        def with_campaign(
            output: Path, jobs: int, architecture: str | None, strict: bool, timeout: int, retry: bool, level: int,
            backend: Backend, **given: Any,
        ) -> None:  # fmt: skip
            flags = (f"--target={architecture}-linux-gnu",) if architecture else ()
            settings = Settings(backend, level, flags, strict, timeout)
            function(Campaign(settings, output.absolute(), jobs, retry), **given)

        return with_campaign

    return decorate


def main(command: click.Command) -> None:
    try:
        command()
    except ToolError as failure:
        click.echo(f"error: {failure}; {failure.diagnostic.remedy}", err=True)
        raise SystemExit(2) from None
