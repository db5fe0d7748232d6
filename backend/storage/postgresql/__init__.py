"""Django's PostgreSQL backend, with the transactions that SQLite has."""
