"""What runs inside a container, with the image's Python. It imports nothing of ours but `frames`.

It keeps to small modules so that it starts at once: pathlib alone would take longer to import than all the rest.
"""
