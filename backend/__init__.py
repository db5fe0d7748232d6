"""The site: storage, accounts, the job queue, the API and the commands."""

RELEASE = "0.6.0"
