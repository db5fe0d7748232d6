"""The readers, through the API, the client and `convert`."""

import numpy as np
import pytest
from optoscribe_client import Client, QuestionError

from benchmarks.site import optoscribe
from tests.backend.test_learning import created
from tests.readers.test_cells import POSITIONS, kilosort, nest
from tests.support import files
from tests.support.cells import primate_bars


def hold(client, **contents):
    sent = [("file", (f"{name}.dat", content)) for name, content in contents.items()]
    return created(client.post("uploads/", files=sent))["id"]


def test_held_files_serve_their_sender_alone_until_they_are_let_go(site):
    fields = {"setup": "tiny", "upload": hold(site.api, a=nest(1), b=nest(2))}
    fields["positions_upload"] = hold(site.api, p=POSITIONS)
    preview = site.api.post("targets/preview/", data=fields).json()
    assert (preview["problem"], preview["choices"]["roles"]) == ("", "cell,time")
    assert "It joins 2 files." in created(site.api.post("targets/", data=fields))["notes"]
    other = site.client_for("nosy")
    other.delete(f"uploads/{fields['upload']}/")
    assert other.post("targets/preview/", data=fields).status_code == 409
    assert site.api.post("targets/preview/", data=fields).status_code == 200
    assert site.api.delete(f"uploads/{fields['upload']}/").status_code == 204
    assert "Send its file again" in site.api.post("targets/", data=fields).text
    for _ in range(6):
        hold(site.api, a=nest(1))
    assert len(list(site.home.glob("incoming/held-*"))) == 4


def test_the_client_shows_notes_and_raises_questions(site, tmp_path, capsys):
    lab = Client(site.url, site.api.headers["Authorization"].split()[1], "tiny")
    with pytest.raises(QuestionError, match="units='thesis'"):
        lab.verify(np.random.default_rng(0).uniform(0.2, 0.5, (24, 24)))
    for cell in (1, 2):
        (tmp_path / f"{cell}.dat").write_bytes(nest(cell))
    (tmp_path / "positions").write_text(POSITIONS)
    lab.upload(sorted(tmp_path.glob("*.dat")), tmp_path / "positions")
    assert "at 10 Hz a cell" in capsys.readouterr().err


def test_convert_takes_a_folder_and_gives_its_options_as_flags(home, tmp_path):
    (folder := tmp_path / "sorted").mkdir()
    for name, content in kilosort(**{"params.py": "", "raw.bin": "0"}).items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    command = home, "convert", folder, "--out", tmp_path / "a.npz"
    assert "--sampling-hz 25000: 25 kHz" in optoscribe(*command, status=1).stderr
    done = optoscribe(*command, "--sampling-hz", 25000, "--peak-rate-hz", 40)
    assert "Files left out: raw.bin." in done.stderr
    assert np.nanmax(np.load(tmp_path / "a.npz")["maps"]) == pytest.approx(40)


def test_recordings_and_datasets_come_from_matlab(site):
    frames, counts, _ = primate_bars(10, cells=3)
    sent = dict.fromkeys(("frames", "counts"), ("a.mat", files.mat(stim=frames.T, counts=counts)))
    made = created(
        site.api.post("recordings/import/", data={"setup": "tiny", "name": "mat"}, files=sent)
    )
    assert (made["layout"]["cells"], made["layout"]["frames"]) == (3, len(frames))
    site.api.delete(f"recordings/{made['id']}/")

    light = np.random.default_rng(0).random((12, 12, 20))
    sent = dict.fromkeys(
        ("stimuli", "activity"), ("a.mat", files.mat(stim=light, response=light + 1))
    )
    fields = {"setup": "tiny", "name": "wide-field"}
    assert "does not look like" in site.api.post("datasets/import/", data=fields, files=sent).text
    made = created(
        site.api.post("datasets/import/", data=fields | {"peak_rate_hz": 40}, files=sent)
    )
    stored = site.download(f"datasets/{made['id']}/pairs/3/")["rates_hz"]
    np.testing.assert_allclose(stored, (light[..., 3] + 1) * 40 / (light.max() + 1), 1e-3)
    site.api.delete(f"datasets/{made['id']}/")
