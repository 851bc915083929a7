"""The one error that users are meant to read."""


class AtelierError(Exception):
    """Input that Atelier can't use. The message is one sentence that names the cause."""


class Unavailable(AtelierError):
    """A model can't be downloaded."""
