"""CDAN+E's recipe: CDAN's."""

from mldan.methods import cdan_settings


class Settings(cdan_settings.Settings):
    pass
