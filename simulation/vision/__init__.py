"""Natural vision: what the cortex does when its eye sees something."""
