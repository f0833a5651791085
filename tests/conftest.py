import os
import tempfile

# Check the IR between passes, and treat a warning about generated Pancake as a fault.
os.environ["C2PNK_VERIFY"] = "1"
# `build` keeps its shims there.
os.environ["XDG_STATE_HOME"] = (_STATE := tempfile.TemporaryDirectory()).name
