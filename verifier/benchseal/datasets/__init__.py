"""Load a dataset, check its pin, and split each conversation into a public task and a private answer key."""
