"""The home folder and the database, as every app uses them."""
