"""Hash a request's body, and each of its beginnings, without going over a shared beginning again."""

import hashlib
from bisect import bisect_left
from collections import OrderedDict
from dataclasses import dataclass

BLOCK = 1024

Prefix = tuple[int, bytes]
"""The length and the hash of a prompt's beginning."""

_FAMILY_BYTES = 4 * BLOCK
_MOST_REMEMBERED = 64
_LONGEST_REMEMBERED = 1024 * BLOCK


@dataclass(frozen=True)
class _Hashed:
    body: bytes
    states: list["hashlib._Hash"]  # after 0, 1, 2, ... blocks
    prefixes: list[Prefix]

    def blocks_shared_with(self, body: bytes) -> int:
        view, blocks = memoryview(self.body), range(1, len(self.states))
        return bisect_left(blocks, True, key=lambda count: not body.startswith(view[: count * BLOCK]))


_recent: OrderedDict[tuple[str, bytes], _Hashed] = OrderedDict()


def hash_blocks(route: str, body: bytes) -> tuple[str, list[Prefix]]:
    """The sha256 of the route and the body, and the prefixes of one block, of two blocks, and so on."""
    family = route, body[:_FAMILY_BYTES]
    known = _recent.pop(family, None) or _Hashed(b"", [hashlib.sha256(f"{route}\n".encode())], [])
    shared = known.blocks_shared_with(body)
    states, prefixes = known.states[: shared + 1], known.prefixes[:shared]
    digest, view = states[-1].copy(), memoryview(body)
    for end in range((shared + 1) * BLOCK, len(body) + 1, BLOCK):
        digest.update(view[end - BLOCK : end])
        states.append(digest.copy())
        prefixes.append((end, digest.digest()[:12]))
    digest.update(view[len(prefixes) * BLOCK :])
    if _FAMILY_BYTES < len(body) <= _LONGEST_REMEMBERED:
        _recent[family] = _Hashed(body, states, prefixes)
        if len(_recent) > _MOST_REMEMBERED:
            _recent.popitem(last=False)
    return digest.hexdigest(), prefixes
