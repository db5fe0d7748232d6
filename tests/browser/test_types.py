"""The pages' idea of the API, in frontend/static/js/types, against the API's own description."""

import re
from importlib.resources import files

from drf_spectacular.generators import SchemaGenerator


def declared():
    """The names of the fields of each interface, with those that it inherits."""
    text = (files("frontend") / "static/js/types/api.d.ts").read_text()
    fields = {}
    for name, bases, body in re.findall(
        r"interface (\w+)(?: extends ([\w, ]+))? \{(.*?)\}", text, re.S
    ):
        inherited = [fields[base] for base in bases.split(", ") if base]
        fields[name] = set(re.findall(r"(\w+)\??: ", body)).union(*inherited)
    return fields


def test_the_pages_expect_no_field_that_the_api_lacks():
    described = SchemaGenerator().get_schema(public=True)["components"]["schemas"]
    lacking = {
        name: fields - described[name]["properties"].keys()
        for name, fields in declared().items()
        if name in described
    }
    assert len(lacking) > 40
    assert not {name: fields for name, fields in lacking.items() if fields}
