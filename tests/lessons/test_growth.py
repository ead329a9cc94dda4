from khipu.operations import learning
from tests.support.transcripts import Transcript, stumble


def test_past_the_limit_an_idle_lesson_retires_before_an_older_one_that_is_heeded(
    khipu, home, project, monkeypatch
):
    monkeypatch.setattr(learning, "MAX_LESSONS", 3)
    for number, flag in enumerate(("--old", "--idle", "--new", "--newest")):
        session = Transcript(home, project, days_ago=9 - number)
        if number:
            session.ran(f"go build {flag}", f"error: unexpected argument '{flag}' found", 1)
            session.ran(f"go build ./{flag[2:]}").ran("cargo build --release", "Finished")
        else:
            stumble(session, flag)
    khipu("learn", "--yes")
    kept = " ".join(lesson["title"] for lesson in khipu("lessons"))
    assert "--old" in kept and "--idle" not in kept and kept.count("--") == 3
