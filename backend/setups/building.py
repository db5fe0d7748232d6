"""Building a setup's cortex, which is all that simulating needs."""

from collections.abc import Callable

from django.conf import settings
from filelock import FileLock

from backend.setups import cortices
from backend.setups.models import SetupRow
from backend.storage import home
from simulation import setups, storage
from simulation.prosthesis.spread import LightTable

STEP, LABEL = "cortex", "Building the cortex"


def built(setup: SetupRow) -> setups.Setup:
    light = LightTable(**storage.load_arrays(setup.light_path)) if setup.has_own_light else None
    if cortex := cortices.stored_cortex(setup):
        return setups.Setup.around(cortex, setup.spec, light)
    return setups.Setup.build(setup.spec, light)


def build(setup: SetupRow) -> None:
    cortices.store_model(setup, model := built(setup))
    setup.fingerprint = model.fingerprint
    setup.save(update_fields=["fingerprint"])


def step_lock(setup: SetupRow, step: str) -> FileLock:
    """A command and the site may prepare at once. Whoever comes second finds the step done."""
    return home.lock(settings.HOME, f"setup-{setup.pk}-{step}")


def ensure_built(setup: SetupRow, report: Callable[[str, float], None]) -> None:
    setup.refresh_from_db()
    if not setup.fingerprint:
        report(LABEL, 0)
        with step_lock(setup, STEP):
            setup.refresh_from_db()
            if not setup.fingerprint:
                build(setup)
