"""The frames that pass between the driver and a far sandbox. Containers import this file too, on its own."""

import struct

HEADER = struct.Struct("!BII")  # kind, number, size of the content
CHUNK_BYTES = 1 << 17  # the most that one frame holds

# A connection to the gateway. The number says which.
OPEN, DATA, CLOSE = 1, 2, 3
# A folder's entries, then END. An entry's number is its mode, and a file's content follows in CHUNKs.
FOLDER, FILE, CHUNK, END = 4, 5, 6, 7
FILE_SIZE = struct.Struct("!Q")  # stands before the file's name
# The command. LOG is what it prints, and STOP asks to end it.
STARTED, LOG, STOP, ENDED = 8, 9, 10, 11
ANSWERED = 12  # the number says how many answers it has written so far
OUT_OF_MEMORY = b"memory"  # in ENDED, in place of an exit code
