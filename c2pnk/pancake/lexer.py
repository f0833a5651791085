"""Text → tokens, split as cake splits them. A token is its spelling, whose first character tells its kind."""

import re

KEYWORDS = frozenset(
    ["skip", "st", "stw", "st8", "st16", "st32", "lds", "ldw", "ld8", "ld16", "ld32", "if", "else", "while", "break",
     "continue", "return", "raise", "tick", "var", "in", "with", "handle", "true", "false", "fun", "export", "inline",
     "struct"]
)  # fmt: skip
END = ""

# Whatever is not a token comes out as one all the same, and the parser explains it when it gets there.
_TOKEN = re.compile(
    r"""\s*+(?:(?://[^\n]*+|/\*.*?[*@]/)\s*+)*+
        ( [A-Za-z_@]\w* | -?\d+ | [#=><!&|][=<>|&+]* | /@.*?[*@]/ | /[*@] | . | \Z )""",
    re.ASCII | re.DOTALL | re.VERBOSE,
)


def tokenise(text: str) -> tuple[list[str], list[int]]:
    """The tokens, which end with `END`, and their offsets."""
    matches = []
    for match in _TOKEN.finditer(text):
        matches.append(match)
        if match[1] in (END, "/*", "/@"):  # nothing closes this comment, and each later one would be searched again
            break
    tokens, offsets = [match[1] for match in matches], [match.start(1) for match in matches]
    # The end is shown just after the last token. Spare copies of it let the parser look ahead freely.
    count = len(tokens) - (tokens[-1] == END)
    end = offsets[count - 1] + len(tokens[count - 1]) if count else 0
    return tokens[:count] + [END] * 4, offsets[:count] + [end] * 4


def is_name(token: str) -> bool:
    return token.isidentifier() and token not in KEYWORDS and token.isascii()


def is_number(token: str) -> bool:
    return "0" <= token[-1:] <= "9" and token[0] in "-0123456789"


def is_annotation(token: str) -> bool:
    return token.startswith("/@") and len(token) > 2
