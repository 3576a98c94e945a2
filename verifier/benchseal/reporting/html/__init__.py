"""Reports as web pages: one file each, which asks the network for nothing."""

from benchseal.reporting.html.page import to_html

__all__ = ["to_html"]
