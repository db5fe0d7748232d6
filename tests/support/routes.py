from django.urls import get_resolver, reverse

PUBLIC = {"login", "logout", "join", "reset"}


def every_route(**values):
    """By name. `values` fill the ids and words that a route has."""
    routes = {}
    for name, (possibilities, *_) in get_resolver().reverse_dict.items():
        if isinstance(name, str) and name not in PUBLIC:
            words = {"name": "all", "kind": "png" if "figure" in name else "target", **values}
            routes[name] = reverse(name, kwargs={k: words.get(k, 1) for k in possibilities[0][1]})
    return routes
