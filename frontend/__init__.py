"""Templates, styles and scripts. There is no build step."""
