"""`board`: verify everything in a folder, and rank what can be ranked."""
