"""Expanding `#define`s in-process, as `cpp -P -undef -nostdinc` would.

This covers what generated Pancake and most hand-written Pancake use. Anything subtler raises `NeedsCpp`, so that
the two can never disagree.
"""

import re

from c2pnk.base.frozen import frozen

MAX_EXPANSION = 1 << 24
MAX_DEPTH = 200
MAX_STEPS = 50_000  # for one use in the source

_WORD = r"[A-Za-z_$][\w$]*"
_QUOTED = r""""(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?"""
# To cpp, `.1.NAME` is one number and a quote runs to the end of its line, so no macro is seen inside either.
_OPAQUE = rf"\.?\d(?:[eEpP][+-]|[\w$.])*|{_QUOTED}"
_NAMES = re.compile(rf"({_WORD})|{_OPAQUE}", re.ASCII)
_NAMES_AND_DIRECTIVES = re.compile(rf"({_WORD})|^[ \t]*#(.*)|{_OPAQUE}", re.ASCII | re.MULTILINE)
_COMMENTS = re.compile(rf"(//.*|/\*(?s:.*?)\*/)|(/\*)|{_QUOTED}")
_DEFINE = re.compile(rf"\s*define\s+({_WORD})(?:\(\s*((?:{_WORD}(?:\s*,\s*{_WORD})*)?)\s*\)|(?=\s|$))([^#]*)", re.A)
_OPEN = re.compile(r"\s*\(")
_ARGUMENT_MARKS = re.compile(rf"[(),]|\n[ \t]*#|{_QUOTED}")
_PUNCTUATORS = frozenset(
    ["<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--", "->", "//", "/*", "+=", "-=", "*=", "&=", "|=", "^=",
     "<<=", ">>="]
)  # fmt: skip
_BUILT_IN = frozenset(
    ["__FILE__", "__LINE__", "__DATE__", "__TIME__", "__TIMESTAMP__", "__COUNTER__", "__STDC__", "__STDC_VERSION__",
     "__STDC_HOSTED__", "__BASE_FILE__", "__FILE_NAME__", "__INCLUDE_LEVEL__", "_Pragma"]
)  # fmt: skip


class NeedsCpp(Exception):
    """The text uses more of the C preprocessor than plain, non-recursive macros."""


class BadMacroUse(Exception):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.offset = 0


@frozen
class Use:
    """One use of a macro: where it stands in the source, and where its expansion stands in the result."""

    source_start: int
    source_end: int
    start: int
    end: int


@frozen
class _Macro:
    parameters: tuple[str, ...] | None
    body: str


def expand(source: str) -> tuple[str, list[Use]]:
    """Expand text whose continued lines are already joined. Outside the uses, characters map one to one."""
    return _Expander().file(_COMMENTS.sub(_blank_comment, source))


def _blank_comment(match: re.Match[str]) -> str:
    if match[2]:
        raise NeedsCpp
    return " " * len(match[0]) if match[1] else match[0]


def _gap(left: str, right: str) -> str:
    """cpp puts a space beside an expansion only where two C tokens would merge, so `-N` can become a literal."""
    if not left or not right:
        return ""
    if (left[-1].isalnum() or left[-1] == "_") and (right[0].isalnum() or right[0] == "_"):
        return " "
    last = left[-2:] if left[-2:] in _PUNCTUATORS else left[-1]
    return " " if last + right[0] in _PUNCTUATORS else ""


def _join(pieces: list[str]) -> str:
    joined: list[str] = []
    for piece in pieces:
        if piece:
            joined.append(_gap(joined[-1], piece) + piece if joined else piece)
    if sum(map(len, joined)) > MAX_EXPANSION:
        raise BadMacroUse(f"this macro expands to more than {MAX_EXPANSION:,} characters")
    return "".join(joined)


class _Expander:
    def __init__(self) -> None:
        self.macros: dict[str, _Macro] = {}
        self.finished: dict[tuple[str, ...], str] = {}  # expansions, by the macro's name and any arguments
        self.depth = self.steps = 0

    def file(self, source: str) -> tuple[str, list[Use]]:
        pieces: list[str] = []
        uses: list[Use] = []
        copied = length = 0
        tail = ""
        for match in _NAMES_AND_DIRECTIVES.finditer(source):
            name = match[1]
            if name in self.macros:
                start = match.start()
                if start < copied:
                    continue
                self.steps = 0
                try:
                    use = self._use(name, source, match.end(), frozenset())
                    if use and length + len(use[0]) > start + MAX_EXPANSION:
                        raise BadMacroUse(f"macros add more than {MAX_EXPANSION:,} characters to this file")
                except BadMacroUse as failure:
                    failure.offset = start
                    raise
                if use is None:
                    continue
                text, end = use
            elif match[2] is not None:
                self._define(match[2])
                text, (start, end) = "", match.span()
            elif name in _BUILT_IN:
                raise NeedsCpp
            else:
                continue
            before = source[copied:start]
            tail = (tail + before[-2:])[-2:]
            text = _gap(tail, text) + text
            text += _gap(tail + text[-2:], source[end : end + 1])
            tail = (tail + text[-2:])[-2:]
            length += len(before)
            uses.append(Use(start, end, length, length + len(text)))
            length += len(text)
            pieces += (before, text)
            copied = end
        return "".join(pieces) + source[copied:], uses

    def _define(self, directive: str) -> None:
        match = _DEFINE.fullmatch(directive)
        if match is None:
            raise NeedsCpp
        parameters = None if match[2] is None else tuple(re.findall(_WORD, match[2]))
        if match[1] == "defined" or (parameters and len(set(parameters)) < len(parameters)):
            raise NeedsCpp
        self.macros[match[1]] = _Macro(parameters, match[3].strip())
        self.finished.clear()

    def _use(self, name: str, text: str, after: int, active: frozenset[str]) -> tuple[str, int] | None:
        """The expansion of the macro whose name ends at `after`, and where its use ends."""
        macro = self.macros[name]
        if name in active:
            raise NeedsCpp
        if macro.parameters is None:
            if (key := (name,)) not in self.finished:
                self.finished[key] = self._text(macro.body, active | {name})
            return self.finished[key], after
        opening = _OPEN.match(text, after)
        if opening is None:
            return None
        arguments, end = _arguments(text, opening.end())
        if arguments == [""] and not macro.parameters:
            arguments = []
        if len(arguments) != len(macro.parameters):
            raise BadMacroUse(f"macro '{name}' takes {len(macro.parameters)} argument(s), not {len(arguments)}")
        if not active and (known := self.finished.get((name, *arguments))) is not None:
            return known, end
        values = dict(zip(macro.parameters, [self._text(a, active) for a in arguments], strict=True))
        pieces, copied = [], 0
        for match in _NAMES.finditer(macro.body):
            if match[1] in values:
                pieces += [macro.body[copied : match.start()], values[match[1]]]
                copied = match.end()
        self.finished[name, *arguments] = text = self._text(_join([*pieces, macro.body[copied:]]), active | {name})
        return text, end

    def _text(self, text: str, active: frozenset[str]) -> str:
        self.depth += 1
        self.steps += 1
        if self.depth > MAX_DEPTH or self.steps > MAX_STEPS:
            raise BadMacroUse(f"this macro is nested over {MAX_DEPTH} deep, or takes over {MAX_STEPS:,} expansions")
        pieces, copied = [], 0
        for match in _NAMES.finditer(text):
            if match[1] in _BUILT_IN:
                raise NeedsCpp
            if match[1] in self.macros and match.start() >= copied:
                use = self._use(match[1], text, match.end(), active)
                if use is None:  # its arguments may yet come from the text that follows the expansion
                    raise NeedsCpp
                pieces += [text[copied : match.start()], use[0]]
                copied = use[1]
        self.depth -= 1
        return _join([*pieces, text[copied:]])


def _arguments(text: str, start: int) -> tuple[list[str], int]:
    arguments, depth = [], 0
    for mark in _ARGUMENT_MARKS.finditer(text, start):
        if mark[0] == "(":
            depth += 1
        elif mark[0] in (",", ")") and depth == 0:
            arguments.append(text[start : mark.start()].strip())
            start = mark.end()
            if mark[0] == ")":
                return arguments, start
        elif mark[0] == ")":
            depth -= 1
        elif mark[0][0] == "\n":
            break
    raise NeedsCpp
