"""One stream to a sandbox that is elsewhere, which carries its files and its connections."""
