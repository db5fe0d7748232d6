"""What every request meets, whichever app answers it."""
