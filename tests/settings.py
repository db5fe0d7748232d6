"""The site's settings, with a home that is never the user's own."""

import os
import tempfile

_home = tempfile.TemporaryDirectory(prefix="optoscribe-tests-")
os.environ["OPTOSCRIBE_HOME"] = _home.name

from backend.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
