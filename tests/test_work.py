import threading

import joblib
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from spatialclust import work
from spatialclust.distance.embedding import steady_blas


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.mark.parametrize("spread", [work.repeated, work.in_parallel])
def test_joblib_s_one_job_keeps_the_work_on_the_caller_s_thread(spread):
    with joblib.parallel_config(n_jobs=1):
        assert set(spread("", lambda _: threading.get_ident(), range(8))) == {threading.get_ident()}
    if work.thread_limit() > 1:
        assert threading.get_ident() not in spread("", lambda _: threading.get_ident(), range(8))


def test_blas_stays_on_one_thread_until_the_last_user_leaves_and_no_longer(result):
    with threadpool_limits(2, "blas"):
        before, first, second = blas_threads(), steady_blas(), steady_blas()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)  # as two threads may overlap
        assert 1 in blas_threads()
        second.__exit__(None, None, None)
        assert blas_threads() == before
        result.significance(8)
        assert blas_threads() == before
