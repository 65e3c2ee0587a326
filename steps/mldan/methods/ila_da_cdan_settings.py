"""ILA-DA's recipe is the same on CDAN as on DANN."""

from mldan.methods import ila_da_dann_settings


class Settings(ila_da_dann_settings.Settings):
    pass
