import numpy as np
import pytest

from analysis import screen
from benchmarks.series_tables import batch_and_reference


def batches(count):
    return (batch_and_reference(np.random.default_rng([5, seed])) for seed in range(count))


def test_a_like_batch_is_seldom_called_shifted():
    assert sum(len(screen(new, reference=old).shifts) for new, old in batches(30)) <= 2


def test_a_shift_of_the_whole_batch_is_named_with_its_size():
    for new, old in batches(10):
        verdict = screen(new.assign(level=new["level"] + 1.5), reference=old)
        shift = verdict.shifts.iloc[0]
        assert (shift["column"], shift["start"]) == ("level", None)
        assert shift["size"] == pytest.approx(new["level"].mean() + 1.5 - old["level"].mean(), abs=0.35)
        assert "level is high across the batch" in verdict.summary()


def test_a_wider_batch_is_named():
    new, old = next(batches(1))
    verdict = screen(new.assign(b=20 + 4 * (new["b"] - 20)), reference=old)
    assert verdict.shifts["description"][0].startswith("b varies more across the batch")
