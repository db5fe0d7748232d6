"""Storing what was read from a file as a target."""

from django.contrib.auth.models import User

from backend.requests import fresh_seed
from backend.setups import runtime
from backend.setups.models import Setup
from backend.setups.preparation import ensure_preparing
from backend.targets.choices import QuestionError
from backend.targets.models import Target
from backend.targets.reading import Upload, read_upload
from backend.vision.pathways import find_pathway, predict


def store_upload(
    setup: Setup,
    upload: Upload,
    name: str,
    owner: User,
    *,
    seed: int | None,
    trials: int | None,
    private: bool,
) -> Target:
    """A picture is shown to the LEDs, the eye or the pathway, and its map is kept."""
    outcome = read_upload(upload)
    if outcome.values is None:
        raise QuestionError(outcome.problem, outcome.options)
    rates_hz, pattern, notes = outcome.values, None, outcome.reading.notes
    if upload.kind == "predicted":
        rates_hz, note = predict(find_pathway(setup), outcome.values)
        notes.append(note)
    elif upload.is_picture:
        from simulation.samples import SEEN_TRIALS, evoke, see

        ensure_preparing(setup)
        shown, seed = outcome.values, fresh_seed() if seed is None else seed
        if upload.kind == "seen":
            eye, trials = runtime.eye(setup), trials or SEEN_TRIALS
            rates_hz = see(eye, eye.picture(shown), trials, seed=seed)
            notes.append(f"It is the mean map of seeing the picture {trials} times (seed {seed}).")
        else:
            rates_hz, pattern = evoke(runtime.engine(setup), shown, seed=seed), shown
            notes.append(f"It is the map of one trial with the picture on the LEDs (seed {seed}).")
    return Target.store(
        setup,
        name,
        rates_hz,
        pattern,
        owner,
        notes,
        region=outcome.region,
        source=upload.file.name[:200],
        private=private,
    )
