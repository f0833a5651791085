"""The refusal of C that cannot be translated."""

from c2pnk.frontend.libclang import Node


class Unsupported(Exception):
    """C that cannot be translated. `what` completes the sentence "it uses ..."."""

    code = "untranslatable"

    def __init__(self, node: Node, what: str) -> None:
        super().__init__(what)
        self.location = node.location
        self.what = what


class TooLarge(Unsupported):
    code = "limit"
