import pytest

from readers.choices import Choices
from readers.contents import NamedFile
from readers.reading import Upload, own_values, read_upload
from simulation.spec import PRESETS


@pytest.fixture(scope="session")
def upload_of(tmp_path_factory):
    """From a name and its bytes, or from a dictionary of several."""
    folder = tmp_path_factory.mktemp("uploads")

    def stored(place, name, content):
        (folder / place).unlink(missing_ok=True)
        (folder / place).write_bytes(content.encode() if isinstance(content, str) else content)
        return NamedFile(folder / place, name)

    def make(name, content=None, positions=None, spec=PRESETS["tiny"], kind="map", **choices):
        given = name if content is None else {name: content}
        files = [stored(str(place), *each) for place, each in enumerate(given.items())]
        if positions:
            positions = stored(
                "p", *(positions if isinstance(positions, tuple) else ("p", positions))
            )
        return Upload(files, spec, Choices(**choices), positions, kind)

    return make


@pytest.fixture(scope="session")
def read(upload_of):
    """As an upload is."""
    return lambda *given, **choices: read_upload(upload_of(*given, **choices))


@pytest.fixture(scope="session")
def convert(upload_of):
    """The file's own maps, and the notes."""
    return lambda *given, **choices: own_values(upload_of(*given, **choices))
