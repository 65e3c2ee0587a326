"""CDAN's recipe: DANN's."""

from mldan.methods import dann_settings


class Settings(dann_settings.Settings):
    pass
