from bench import evidence


def test_the_cases_that_the_gate_was_tuned_on_come_out_right(tmp_path):
    shares = evidence.shares("tuning", tmp_path)
    (active, _, honest), (_, vouched_for, false) = shares["honest"], shares["false"]
    assert (active, honest, vouched_for, false) == (50, 50, 0, 50)
