#!/usr/bin/env python
"""Optoscribe's commands. Installed, this is `optoscribe`."""

from backend.cli import main

if __name__ == "__main__":
    main()
