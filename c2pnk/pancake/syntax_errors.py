"""Naming the fault behind a token that the parser did not expect. Most faults are habits from C."""

from c2pnk.pancake.lexer import END, KEYWORDS, is_annotation, is_name, is_number

_COMPARISONS = frozenset(["==", "!=", "<", "<=", ">", ">=", "<+", "<=+", ">+", ">=+"])
_OPERATORS = _COMPARISONS | {"&&", "||", "&", "|", "<<", ">>", ">>>", "#>>", "=", "=>", "!"}
_COMPOUND = ("there is no compound assignment", "write 'x = x + 1;'")

_ANYWHERE = {
    "/": ("there is no division", "shift for a power of two, or call a division routine"),
    "%": ("there is no remainder operator", "mask with '&' for a power of two, or call a division routine"),
    "~": ("there is no bitwise complement", "write 'x ^ -1'"),
    "?": ("there is no conditional expression", "use an 'if' statement"),
    '"': ("there are no strings", "store the bytes with 'st8', or keep the text in C"),
    "'": ("there are no character literals", "write the character's code in decimal"),
    "[": ("there are no arrays", "compute an address and load from it with 'lds'"),
    "/*": ("this comment is never closed", "end it with '*/'"),
    "/@": ("this annotation is never closed", "end it with '@/'"),
    **dict.fromkeys(["&=", "|=", "<<=", ">>="], _COMPOUND),
}
_C_STATEMENTS = {
    "for": "write a 'while' loop",
    "do": "write 'while true { ... }' with a 'break'",
    "switch": "write nested 'if' statements",
    "goto": "use 'break', 'continue' or a flag",
}


def explain(tokens: list[str], offsets: list[int], text: str, index: int, expected: str) -> tuple[int, str, str]:
    """The token to point at, the fault and a remedy, given that `expected` should have stood at `index`."""
    token, previous, following = tokens[index], tokens[index - 1], tokens[index + 1]
    after_previous = offsets[index - 1] + len(previous) if index else 0
    start = index
    while start and tokens[start - 1] not in (";", "{", "}"):
        start -= 1

    comment = text.rfind("/*", 0, offsets[index])
    if comment >= 0 and comment < text.find("@/", comment) < offsets[index] <= text.find("*/", comment):
        return index, "a block comment also ends at '@/', so this is read as code", "put a space inside the '@/'"
    if tokens[start] in _C_STATEMENTS and tokens[start + 1] != "=":
        return start, f"there is no '{tokens[start]}' statement", _C_STATEMENTS[tokens[start]]
    if token in _ANYWHERE:
        return index, *_ANYWHERE[token]
    if not (token.isascii() and token.isprintable()) and not is_annotation(token):
        return index, f"byte 0x{ord(token):02x} can stand only in a comment", "use ASCII, and save the file as UTF-8"
    if len(token) > 1 and token[0] in "#=><!&|" and token not in _OPERATORS:
        return index, f"touching operator characters form one token, and '{token}' is none", "put a space between them"
    if previous == "0" and token[:1] in ("x", "X") and offsets[index] == after_previous:
        return index - 1, "there are no hexadecimal literals", "write the number in decimal"
    if is_annotation(token):
        return index, "an annotation can stand only between statements or declarations", "move it"
    if token in KEYWORDS and (expected == "a name" or following == "="):
        return index, f"'{token}' is a keyword and cannot be a name", "choose another name"
    if token in ("ld16", "st16", "ldw", "stw"):
        remedy = f"use {'lds or ld8' if token[0] == 'l' else 'st or st8'} on the heap, or '!{token}' on shared memory"
        return index, f"local memory has no {'16-bit access' if '16' in token else repr(token)}", remedy

    if expected == "an expression":
        if token == "-":
            return index, "there is no unary minus", "write '0 - x'"
        if token in ("lds", "ld8", "ld32"):
            return index, "a load that is an operand needs parentheses", f"write '({token} ...)'"
        if token.startswith("@"):
            return index, "a foreign call has no result", "make it a statement, then load from its second buffer"
        if token == "*":
            return index, "there is no '*' for pointers", "load with 'lds 1 address', and call functions by name"
        if previous == "return" and token == ";":
            return index - 1, "'return' needs a value", "write 'return 0;'"
    elif expected == "a shift count":
        if previous[0] == ">" and token in (";", ",", ")", "."):
            return index - 1, "touching operator characters form one token, here a shift", "write '> >'"
        return index, "a shift count must be a bare, non-negative literal", "multiply, or shift by 1 in a loop"
    elif expected == "a statement":
        if token == ";" and previous == "}":
            return index, "no semicolon follows an 'if' or a 'while'", "remove it"
        if token == END:
            return index, "the file ends inside a block", "add the missing '}'"
    elif previous == "else":
        return index, "'else' takes a block", "write 'else { if ... { ... } }'"
    elif expected == "'='" and tokens[start] == "var" and token == ";":
        return index - 1, "a declaration needs a value", f"write 'var {previous} = 0;'"
    elif expected == "'='" and token in ("+", "-", "*", "^") and following in ("=", token):
        return index, *_COMPOUND
    elif token == "(" and is_name(previous):
        return index - 1, "a call cannot be an operand or a global's value", f"write 'var x = {previous}(...);' first"
    elif is_number(token) and token[0] == "-":
        return index, "a minus sign that touches a digit is part of the literal", f"write '- {token[1:]}'"
    elif token in _COMPARISONS and any(t in _COMPARISONS for t in tokens[start:index]):
        return index, "comparisons do not chain", "add parentheses, or join two comparisons with '&&'"
    elif previous in KEYWORDS and expected == "'='":
        return index - 1, f"'{previous}' is a keyword and cannot be a name", "choose another name"
    elif expected == "';'" and previous == "}":
        return index - 1, "a bare block needs a semicolon after it", "write '};'"
    elif expected == "';'" and (token in ("}", END) or "\n" in text[after_previous : offsets[index]]):
        return index - 1, f"expected ';' after '{previous}'", "end the statement with a semicolon"
    found = f"'{token}'" if token else "the end of the file"
    return index, f"expected {expected}, found {found}", f"write {expected} here"
