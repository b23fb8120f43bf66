"""What ``monitor`` found, as a printout, a frame and a page."""
