"""The job that trains a decoder. It resumes from its checkpoint."""

import shutil
from dataclasses import replace

from django.conf import settings

from backend.decoders import loaded
from backend.decoders.models import Training
from backend.decoders.names import find_decoder
from backend.decoders.publishing import publish
from backend.decoders.submission import check_resources
from backend.fitting.preparation import prepared_decoder
from backend.jobs.lease import Lease
from backend.setups import runtime
from backend.storage import home
from decoder.fitting import Course, Fitted
from decoder.kinds import KINDS
from learning.training import Curve, room_on


def _find_partner(training: Training, lease: Lease) -> None:
    kind = KINDS[training.kind]
    if kind.needs_partner:
        training.partner = prepared_decoder(
            training.setup,
            kind.partner,
            lambda stage, _: lease.report(stage, 0),
            lambda stage, _: lease.checkpoint(stage, 0),
        )
    elif kind.partner:
        training.partner = find_decoder(training.setup, kind.partner)
    training.save(update_fields=["partner"])


def _fit(training: Training, course: Course) -> Fitted:
    kind = KINDS[training.kind]
    assert kind.fit
    setup = runtime.model(training.setup) if kind.needs_cells else None
    return kind.fit(course, setup, training.partner and loaded.decoder(training.partner))


def _train(training: Training, lease: Lease) -> None:
    chosen = replace(KINDS[training.kind].preset, **training.settings)
    used, shown = list(training.datasets.order_by("pk")), 0

    def report(done: float, curve: Curve) -> None:
        nonlocal shown
        if len(curve) != shown:
            shown = len(curve)
            Training.objects.filter(pk=training.pk).update(curve=curve)
        epoch = min(int(done * chosen.epochs) + 1, chosen.epochs)
        losses = [point["validation_loss"] for point in curve if "validation_loss" in point]
        so_far = f", validation loss {losses[-1]:.4g}" if losses else ""
        lease.checkpoint(f"Epoch {epoch} of {chosen.epochs}{so_far}", done)

    if training.partner is None:
        _find_partner(training, lease)
    device, needed_bytes = check_resources(training.kind, chosen, used, training.device)
    course = Course(
        [dataset.whole_folder() for dataset in used], chosen, training.folder, report, device
    )
    with room_on(device, needed_bytes, "The training"):
        contents, scores = _fit(training, course)
    lease.check()
    how = {"training": training.settings, "device": device, "scores": scores}
    if training.partner:
        how["partner"] = training.partner.name
    publish(training.setup, training.name, training.kind, contents, used, training.owner, **how)


def train_job(lease: Lease) -> None:
    training = Training.objects.get(job=lease.job_id)
    with home.lock(settings.HOME, f"training-{training.pk}"):
        if training.decoder is None:
            _train(training, lease)
        shutil.rmtree(training.folder, ignore_errors=True)
