"""The routes of the API. Each may draw on any app."""
