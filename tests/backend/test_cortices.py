"""Setups that share a cortex."""

import numpy as np
import pytest

from benchmarks.site import Site, npy, optoscribe, wait_for
from simulation.setups import Setup
from simulation.spec import SetupSpec
from tests.backend.test_api import LETTER
from tests.backend.test_learning import created
from tests.backend.test_light import play

WIDER = {"sheet_um": 900, "led_count": 12, "led_pitch_um": 60, "map_bins": 24}


def test_a_setups_anatomy_is_its_cortexs(site, tiny):
    shown, arrays = site.get("setups/tiny/anatomy/"), site.download("setups/tiny/arrays/")
    np.testing.assert_array_equal(arrays["cell_x_um"], tiny.cortex.x_um)
    assert arrays["cell_has_opsin"].sum() == shown["populations"][0]["count"]
    assert (arrays["led_x_um"][0, 0], arrays["led_y_um"][0, 0]) == (-345, 345)
    np.testing.assert_allclose(shown["orientation_deg"], arrays["orientation_deg"], atol=0.051)
    cells = tiny.cortex.cells["L23E"]
    rows, columns = ((450 + um[cells]) // 30 for um in (-tiny.cortex.y_um, tiny.cortex.x_um))
    under = np.radians(arrays["orientation_deg"][rows.astype(int), columns.astype(int)])
    assert np.cos(2 * (under - tiny.cortex.orientation_rad[cells])).mean() > 0.95


@pytest.mark.slow
def test_setups_share_a_cortex_and_its_targets_until_the_last_is_removed(home, brief_schedule):
    def cortices():
        return len(list(home.glob("cortices/*")))

    def add(name, **changes):
        created(site.api.post("setups/", json={"name": name, "settings": WIDER | changes}))
        return site.outcome(created(play(site, setup=name, drive=0.5, trials=1))["id"])

    with Site(home, "tiny") as site:
        target = created(site.upload("Mine.npy", npy(20 * LETTER)))["id"]
        with site.frozen_worker("training"):  # so that no preparation helps
            assert add("wider")["status"] == add("coarser", bin_um=35)["status"] == "done"
            site.api.post("setups/coarser/cancel/")
        assert cortices() == 1
        assert site.get("setups/wider/anatomy/")["shared_with"] == ["tiny", "coarser"]
        alone = Setup.build(SetupSpec.from_dict(site.get("setups/wider/")["settings"]))
        assert site.get("setups/wider/")["fingerprint"] == alone.fingerprint

        listed = {
            n: site.get(f"targets/?setup={n}&sample=false")["count"] for n in ("wider", "coarser")
        }
        assert listed == {"wider": 1, "coarser": 0}
        refused = site.api.post("experiments/", json={"targets": [target], "setup": "coarser"})
        assert "shares no targets" in refused.text
        evoked = site.samples()["Evoked by leaves"]
        state = site.outcome(
            site.submit([target, evoked], setup="wider", decoder="proportional", trials=1)
        )
        assert (state["setup"], "replay" in state["scores"]["controls"]) == ("wider", False)
        assert site.download(state["arrays"]["patterns"]).shape == (2, 12, 12)
        bundle = site.api.get(f"experiments/{state['id']}/bundle/").content
        assert (
            created(site.api.post("experiments/import/", files={"file": bundle}))["setup"]
            == "wider"
        )
        site.api.post("setups/wider/cancel/")

        other = add("other", seed=2, sheet_um=500, density_per_mm2=200)
        assert cortices() == 2
        for name, state in (
            ("other", other),
            ("coarser", site.get("experiments/?setup=coarser")["results"][0]),
        ):
            for route, key, kind in (
                ("experiments", state["id"], "experiment"),
                ("setups", name, "setup"),
            ):
                pk = site.get(f"{route}/{key}/")["id"]
                site.api.delete(f"{route}/{key}/").raise_for_status()
                wait_for(lambda: site.api.delete(f"bin/{kind}/{pk}/").is_success)  # noqa: B023
            assert cortices() == 1
    optoscribe(home, "checkdata")
    assert "Traceback" not in site.log
