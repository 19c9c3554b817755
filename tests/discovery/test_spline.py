import pytest
import torch

from physfeat.discovery.spline import COARSE, FINE, MEDIUM, Detail, Spline


@pytest.mark.parametrize("detail", [COARSE, MEDIUM, FINE, Detail(44, 0)], ids=str)
@pytest.mark.parametrize("groups", [1, 2, 3, 6])
def test_slopes_are_the_derivative_of_the_curve(groups, detail):
    draw = {"generator": torch.Generator().manual_seed(0), "dtype": torch.float64}
    logs, step = torch.randn(2, groups, 50, **draw), 1e-6
    signs = torch.ones_like(logs)
    signs[:, 0, 1::2] = -1
    # The first row, and its neighbours along each group, share one spline's axes.
    moves = step * torch.eye(groups, dtype=torch.float64)
    logs = torch.cat([logs, logs[..., :1] + moves, logs[..., :1] - moves], -1)
    signs = torch.cat([signs, torch.ones(2, groups, 2 * groups)], -1)
    spline = Spline(logs, signs, detail)
    coefficients = torch.randn(spline.values.shape[:2], **draw)
    ahead, behind = (coefficients[:, None] @ spline.values)[:, 0, 50:].chunk(2, 1)
    expected = (ahead - behind) / (2 * step)
    torch.testing.assert_close(spline.slopes(coefficients)[..., 0], expected, rtol=1e-5, atol=1e-5)
