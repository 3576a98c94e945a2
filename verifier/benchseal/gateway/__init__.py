"""The only door out of a sandbox: providers, retries, caching, budget and the record of every call."""
