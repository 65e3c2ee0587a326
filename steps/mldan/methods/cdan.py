"""CDAN (Long et al., 2018): DANN, with the discriminator conditioned on the prediction."""

from mldan.methods.dann import DANN


class CDAN(DANN):
    is_conditioned = True
