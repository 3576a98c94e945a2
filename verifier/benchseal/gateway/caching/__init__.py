"""Order and mark requests so that a provider's prompt cache serves them."""
