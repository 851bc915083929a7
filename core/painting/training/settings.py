"""How an artist is trained."""

from ...runtime.settings import Settings, seed_setting, setting

SIDE = 288  # px; each photograph is kept as a square this large


class TrainSettings(Settings):
    minutes: float = setting(
        0.0,
        "How long to train, counting resumed runs. 0 is 3 when it starts from an artist, or else 30.",
        0,
        10_000,
    )
    realism: float = setting(1.0, "The paper's β. Low values let the style drift from the photograph.", 0, 8)
    seed: int = seed_setting()
    steps: int = setting(0, "Train for this many steps instead of by the clock.", 0, 10**8, advanced=True)
    batch: int = setting(0, "Crops a step in each process. 0 suits the device.", 0, 512, advanced=True)
    crop: int = setting(0, "A crop's side in px. 0 suits the device.", 0, SIDE, advanced=True)
    discriminator: float = setting(0.0, "Weight of a discriminator on reconstructions.", 0, 4, advanced=True)
    classic: bool = setting(False, "Train only a decoder, for the classic technique.", advanced=True)
