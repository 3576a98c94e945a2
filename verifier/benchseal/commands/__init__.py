"""The commands that join several features, each with the text that it prints."""
