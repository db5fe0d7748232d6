"""The pages. Their scripts do everything through the API."""
