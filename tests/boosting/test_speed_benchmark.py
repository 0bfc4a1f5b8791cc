from smoothbook.benchmark.measurements._boosting_speed import comparisons


def test_the_benchmark_reports_fit_prediction_and_memory():
    rows = list(comparisons(m=100))
    assert [row.case.split(",")[0].split()[1] for row in rows] == ["fit", "predict", "memory"]
    assert all(row.ours > 0 and row.theirs > 0 for row in rows)
