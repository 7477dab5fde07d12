from concurrent.futures import ThreadPoolExecutor

import pytest

from stumpwise.core.threads import cpu_quota
from tests.core.tables import assert_same_model, boost, random_table


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, None),
        ({"cpu.max": "max 100000\n"}, None),
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, None),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
    ],
)
def test_threads_follow_a_containers_limit(tmp_path, files, expected):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert cpu_quota(tmp_path) == expected


def test_several_teams_can_fit_at_once():
    data = random_table(0, 8000, 2)
    with ThreadPoolExecutor(4) as pool:
        fits = list(pool.map(lambda n: boost(data, "samme", 3, 30, n_threads=n), [1, 2, 3, 4]))
    for other in fits[1:]:
        assert_same_model(fits[0].model, other.model)
