"""The site: storage, accounts, the job queue, the API and the commands."""

RELEASE = "0.5.0"
