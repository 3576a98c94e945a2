"""`benchseal guarantees`: a seeded script drives a memory, and pure checks read its history."""
