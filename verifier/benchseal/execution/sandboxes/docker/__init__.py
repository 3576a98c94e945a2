"""The sandbox that runs in a container."""
