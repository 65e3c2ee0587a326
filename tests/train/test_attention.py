import pytest
import torch
from torch.nn import functional as F

from mldan.models import attention


@pytest.fixture(autouse=True)
def without_matrix_tiles(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_amx_tile_supported", lambda: False)


def test_keys_with_a_large_mean_cost_no_precision():
    query, key, value = torch.randn(3, 2, 4, 50, 16, generator=torch.manual_seed(0)).bfloat16()
    given = query, key + 30, value
    exact = F.scaled_dot_product_attention(*(each.double() for each in given))
    with attention.PlainAttention():
        ours = F.scaled_dot_product_attention(*given, attn_mask=None, dropout_p=0.0)
    assert torch.equal(ours, attention.attention(*given))
    assert (ours - exact).norm() / exact.norm() < 0.01


@pytest.mark.parametrize(
    "options", [{"is_causal": True}, {"scale": 2.0}, {"attn_mask": torch.eye(5, dtype=torch.bool)}]
)
def test_other_kinds_of_attention_are_left_to_torch(options):
    given = torch.randn(3, 1, 2, 5, 8, generator=torch.manual_seed(0)).bfloat16().unbind()
    with attention.PlainAttention():
        ours = F.scaled_dot_product_attention(*given, **options)
    assert torch.equal(ours, F.scaled_dot_product_attention(*given, **options))
