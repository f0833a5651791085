"""Where the files that ship with the package are."""

from pathlib import Path

_DATA = Path(__file__).parent.parent / "data"

ANNOTATIONS = (_DATA / "annotations").resolve()
CORPUS = (_DATA / "corpus" / "sddf").resolve()
RULES = (_DATA / "rules").resolve()
