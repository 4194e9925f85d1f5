import numpy as np
import pytest

from rarefind.clips.media.skimming import LEAST_FRAME_S, find_rings, share_time

from drawing import bird, painter


def test_a_visitor_is_ringed_and_slowed_while_shake_and_cloud_are_not():
    paint = painter(
        [bird(10, 12, 40, (240, 135), (0, 0))], effect=lambda p, s: (p * (0.7 if s > 20 else 1)).astype("u1")
    )
    rings = find_rings([paint(frame / 4) for frame in range(120)])
    assert [frame for frame, each in enumerate(rings) if each] == list(range(40, 48))
    assert all(np.hypot(each[0].x - 0.5, each[0].y - 0.28) < each[0].radius for each in rings[40:48])
    lengths_s = share_time([each[0].change if each else 0 for each in rings], 3.75)
    assert lengths_s.sum() == pytest.approx(3.75) and lengths_s.min() >= LEAST_FRAME_S
    assert lengths_s[40:48].sum() > 4 * 8 * 3.75 / 120
