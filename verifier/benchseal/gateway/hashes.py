"""The hash of a request's body, and of each of its beginnings."""

import hashlib
from dataclasses import dataclass

BLOCK = 1024  # bytes

Prefix = tuple[int, bytes]  # the length and the hash of a prompt's beginning


@dataclass(frozen=True)
class Hashes:
    body: bytes
    prefixes: list[Prefix]  # one for each whole block of the body
    _digest: "hashlib._Hash"

    @classmethod
    def of(cls, route: str, body: bytes) -> "Hashes":
        return cls(b"", [], hashlib.sha256(f"{route}\n".encode())).followed_by(body)

    @property
    def sha256(self) -> str:
        """Of the route and the body."""
        return self._digest.hexdigest()

    def followed_by(self, more: bytes) -> "Hashes":
        body, digest, prefixes = self.body + more, self._digest.copy(), [*self.prefixes]
        view, done = memoryview(body), len(self.body)
        for end in range((len(prefixes) + 1) * BLOCK, len(body) + 1, BLOCK):
            digest.update(view[done:end])
            prefixes.append((done := end, digest.digest()[:12]))
        digest.update(view[done:])
        return Hashes(body, prefixes, digest)
