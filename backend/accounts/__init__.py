"""Who may use the site: invitations, logins and API tokens."""
