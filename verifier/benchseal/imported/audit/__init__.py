"""Check what a file claims against its own rows and the dataset."""
