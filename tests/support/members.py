"""Members of a running site, made without the seconds that a command takes."""

import hashlib
import secrets

import httpx

from benchmarks.homes import transaction


def client_of(site, name, *, administrator=False):
    """With a new token. The member is made if need be."""
    secret = secrets.token_hex(20)
    with transaction(site.home) as database:
        database.execute(
            "INSERT INTO auth_user (username, password, first_name, last_name, email, is_staff, "
            f"is_active, is_superuser, date_joined) VALUES ('{name}', '!', '', '', '', false, "
            f"true, {administrator}, '2027-01-01') ON CONFLICT DO NOTHING"
        )
        database.execute(
            "INSERT INTO accounts_apitoken (digest, name, created, user_id) SELECT "
            f"'{hashlib.sha256(secret.encode()).hexdigest()}', 'Test', '2027-01-01', id "
            f"FROM auth_user WHERE username = '{name}'"
        )
    headers = {"Authorization": f"Token {secret}"}
    return httpx.Client(base_url=f"{site.url}/api/v1/", headers=headers, timeout=120)
