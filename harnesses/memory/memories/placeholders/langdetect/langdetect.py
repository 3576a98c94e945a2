"""Cognee requires langdetect, which has no wheel, and imports it only to translate. This takes its place."""

raise ImportError("langdetect is not installed here, so Cognee cannot translate.")
