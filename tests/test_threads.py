"""Tasks shared between the calling thread and its helpers."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from smoothbook._support import map_with_helpers


@pytest.mark.parametrize("n_helpers", [1, 4])
def test_each_task_runs_once_and_results_keep_their_order(n_helpers):
    begun = []

    def square(item):
        begun.append(item)
        time.sleep(item % 3 / 2000)
        return item**2

    with ThreadPoolExecutor(n_helpers) as helpers:
        assert list(map_with_helpers(square, range(200), helpers)) == [i**2 for i in range(200)]
    assert sorted(begun) == list(range(200))


def test_the_caller_works_beside_its_helper():
    meeting = threading.Barrier(2, timeout=60)
    with ThreadPoolExecutor(1) as helpers:
        assert sorted(map_with_helpers(lambda _: meeting.wait(), "ab", helpers)) == [0, 1]


@pytest.mark.parametrize("failing", [0, 1, 2])
def test_a_failure_is_raised_and_leaves_no_task_running_or_waiting(failing):
    begun, ended = [], []

    def task(item):
        if item == failing:
            raise KeyError(item)
        begun.append(item)
        time.sleep(0.01)
        ended.append(item)

    with ThreadPoolExecutor(1) as helpers:
        with pytest.raises(KeyError):
            list(map_with_helpers(task, range(2000), helpers))
        at_failure = sorted(ended)
    assert sorted(begun) == at_failure
    assert len(begun) < 1999
