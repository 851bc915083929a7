"""Names that settings need, apart from the models so that reading them imports no torch."""

DEFAULT_MODEL = "ViT-B-32-quickgelu.openai"
