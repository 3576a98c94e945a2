"""What any program needs: files, configuration, downloads, the console and waiting."""
