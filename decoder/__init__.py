"""From target activity maps to LED patterns, and the scores that judge them."""
