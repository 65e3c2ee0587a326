"""ILA-DA on CDAN: the discriminator is conditioned on the prediction."""

from mldan.methods.ila_da_dann import ILADANN


class ILACDAN(ILADANN):
    is_conditioned = True
