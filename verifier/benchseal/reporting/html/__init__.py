"""Reports as web pages: one file each, which asks the network for nothing."""
