"""Turn a harness and a task into an attempt. Nothing here can see an answer key."""
