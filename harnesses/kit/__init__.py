"""What every harness needs, with the standard library only. Import the modules that you use: this file loads none."""
