"""Run a memory, and carry out the operations that benchseal hands over one at a time.

benchseal's execution/memory/operations.py describes each of them.
"""

from memory_channel import serve
from memory_operations import Operations

from kit.task import load_settings

if __name__ == "__main__":
    serve(Operations(load_settings()))
