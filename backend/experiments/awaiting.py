"""What an experiment waits for, while its setup is being prepared."""

from backend.decoders.models import DecoderRow
from backend.decoders.names import find_decoder
from backend.experiments.models import Experiment
from backend.jobs.lease import Lease
from backend.jobs.models import Status
from backend.setups import runtime
from backend.setups.building import ensure_built
from backend.setups.models import SetupRow
from decoder.kinds import PROPORTIONAL
from simulation.errors import EngineError


def _not_ready(setup: SetupRow, what: str) -> Exception:
    if setup.job and setup.job.status in (Status.FAILED, Status.CANCELLED):
        reason = setup.job.error or "Its preparation was cancelled: start that again first."
        return EngineError(f"Setup {setup.name} could not be prepared. {reason}")
    return runtime.not_ready(setup, what)


def await_decoder(setup: SetupRow, kind: str) -> DecoderRow:
    if decoder := find_decoder(setup, kind):
        return decoder
    raise _not_ready(setup, f"the {kind} decoder")


def await_setup(experiment: Experiment, lease: Lease) -> None:
    """A member's own light needs no decoder, and without a target only the cortex."""
    setup = experiment.setup
    if not experiment.own_light or experiment.controls:
        await_decoder(setup, PROPORTIONAL.name)
    elif experiment.targeted and not setup.has_reference:
        raise _not_ready(setup, "the controls")
    elif not (setup.fingerprint or setup.grown_alike()):
        raise _not_ready(setup, "the cortex")
    ensure_built(setup, lease.report)  # which takes seconds, on a cortex that is there
