from itertools import combinations, product

import numpy as np
import pytest

from apportion.charts import style

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
SIGHTS = {
    "usual": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def cielab(colour, sight):
    rgb = np.array(list(bytes.fromhex(colour[1:]))) / 255
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    x, y, z = np.cbrt(TO_XYZ @ (np.array(sight) @ linear).clip(0, 1) / TO_XYZ.sum(axis=1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("sight", SIGHTS)
def test_colours_differ_for_colour_blind_readers_and_show_on_either_page(sight):
    seen = np.array([cielab(colour, SIGHTS[sight]) for colour in style.PALETTE])
    for drawn, least in ((12, 17), (25, 11)):
        assert min(np.linalg.norm(a - b) for a, b in combinations(seen[:drawn], 2)) > least
    assert seen[:, 0].min() > 35
    assert seen[:, 0].max() < 86


def test_long_names_stay_short_and_apart():
    parts = product(("prospecting", "retargeting"), ("DE", "DK", "US"), ("broad", "narrow"))
    names = [
        f"Paid social {a} campaign for {b} with a {c} audience, net spend" for a, b, c in parts
    ]
    names += ["TV", *("x" * length for length in (40, 41, 60)), "y" * 30 + "1" + "y" * 30, "y" * 61]
    labels = style.short_names(names)
    assert len(set(labels)) == len(names)
    assert max(map(len, labels)) <= 40
    for name, label in zip(names[:12], labels, strict=False):
        assert all(name.split()[place] in label for place in (2, 5, 8))
    assert style.short_names(["TV", "<b>", "TV"]) == ["TV", "&lt;b&gt;", "TV"]
