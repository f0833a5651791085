import os

# Check the IR between passes, and treat a warning about generated Pancake as a fault.
os.environ["C2PNK_VERIFY"] = "1"
