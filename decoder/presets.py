"""How each kind of decoder is trained, unless the user says otherwise."""

from dataclasses import dataclass

from learning.settings import Settings


@dataclass(frozen=True)
class ThesisSettings(Settings):
    """With the weights of the two parts of the thesis's loss."""

    mse_weight: float = 1.0
    ssim_weight: float = 1.0


def _thesis(epochs: int, mse_weight: float) -> ThesisSettings:
    return ThesisSettings(epochs, 4, 1e-3, weight_decay=1e-4, mse_weight=mse_weight)


#: The thesis's tables 3.1, 3.4, 3.7 and 3.10.
THESIS = {
    "linear": _thesis(5, 1),
    "mlp": _thesis(3, 1),
    "cnn-v1": _thesis(4, 10),
    "cnn-v2": _thesis(5, 50),
}
PRESETS: dict[str, Settings] = {
    "optimised": Settings(12, 8, 0.01),
    "instant": Settings(6, 8, 0.008),
    **THESIS,
}
#: From a setup's `instant` to one for a pathway's predictions.
SPECIALISING = Settings(2, 8, 0.006)
