"""Limits on the rate of requests. Each server process counts its own."""

from django.conf import settings
from rest_framework.throttling import UserRateThrottle


class Requests(UserRateThrottle):
    """Of one member, to pages and the API alike."""

    rate = f"{settings.REQUESTS_PER_MINUTE}/min"


class Passwords(UserRateThrottle):
    """Of one address, under any names. Each takes a core a good part of a second to check."""

    scope, rate = "passwords", "60/min"
