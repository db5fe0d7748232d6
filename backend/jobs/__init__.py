"""The durable queue, its workers, and the command that runs them with the site."""
