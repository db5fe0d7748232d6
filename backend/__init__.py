"""The site: storage, accounts, the job queue, the API and the commands."""
