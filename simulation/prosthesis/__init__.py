"""The LED array, the spread of its light, and the opsin that it drives."""
