from datetime import datetime

import pytest

from khipu import clock
from khipu.operations import expiry
from tests.support.disk import write
from tests.support.hooks import Hooked

FREEZE = "The deploy freeze blocks every release of billing."


@pytest.fixture(autouse=True)
def wednesday(monkeypatch):
    monkeypatch.setattr(clock, "seconds", lambda: datetime(2027, 3, 10, 23, 30).timestamp())


def test_it_is_served_through_its_last_day_and_then_only_kept(khipu, project, talk, later):
    saved = khipu("add", FREEZE, "--until", "today", "--on-command", "git push*", "--hold")
    assert FREEZE in Hooked(project).start() and khipu("recall", "deploy freeze")
    assert Hooked(project).request("git push")["permissionDecision"] == "deny"
    assert FREEZE in talk.say("hello")[0]
    later(1 / 24)
    assert Hooked(project).start() == "" and Hooked(project).request("git push") == {}
    assert khipu("recall", "deploy freeze") == khipu("search", "freeze") == []
    assert FREEZE not in str(talk.call("search", query="freeze"))
    assert "withdrawn" in talk.say("Is there a deploy freeze?")[0]
    khipu("maintain")
    assert khipu("show", saved["id"]) == saved and saved["body"] in str(khipu("export"))
    assert "expired after 2027-03-10" in khipu.text("list")
    khipu("edit", saved["id"], "--until", "")
    assert FREEZE in Hooked(project).start()


def test_the_model_sets_it_and_saying_it_again_revives_it(talk, khipu, later):
    talk.say(FREEZE)
    saved = talk.write("Freeze", FREEZE, "the user said so", until="March 12")
    assert khipu("show", saved["id"])["until"] == "2027-03-12"
    later(3)
    assert khipu("recall", "deploy freeze") == []
    assert khipu("add", FREEZE, "--title", "Freeze")["until"] is None
    assert len(khipu("recall", "deploy freeze")) == 1


def test_a_date_in_a_hand_written_header_counts(khipu, root):
    write(root / "global/freeze.md", f"---\nUntil: 9 March 2027\n---\n{FREEZE}")
    assert khipu("recall", "deploy freeze") == []


@pytest.mark.parametrize(
    ("typed", "day"),
    [
        *((text, "2027-04-02") for text in ("2027-04-02", "2027/4/2", "2027.4.2", "20270402")),
        *(
            (text, "2027-04-02")
            for text in ("April 2nd", "2 apr 2027", "4月2号", "２０２７年４月２日")
        ),
        ("2027-04-02T23:00:00-08:00", "2027-04-02"),
        *((text, "2027-12-25") for text in ("25.12.2027", "12/25/2027", "25/12")),
        *((text, "2027-04-30") for text in ("April", "2027-04", "2027年4月")),
        ("Jan 5", "2028-01-05"),
        *((text, "2027-03-11") for text in ("Tomorrow", "明天")),
        *((text, "2027-03-12") for text in ("friday", "周五", "2d")),
        *((text, "2027-03-24") for text in ("in 2 weeks", "14天后")),
        ("下周一", "2027-03-15"),
    ],
)
def test_dates_as_people_type_them(typed, day):
    assert expiry.last_day(typed) == day


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("03/04/2027", "day or month first"),
        ("3.4.", "day or month first"),
        ("27-03-28", "day or year first"),
        ("next friday", "this week or the next"),
        ("15", "names no month"),
        *((text, "not a date") for text in ("soon", "2027-02-30", "2027-13-01", "2月30日")),
    ],
)
def test_an_unclear_date_is_refused_with_its_cause(khipu, typed, cause):
    assert cause in khipu.fails("add", "text", "--until", typed)
    assert khipu("list") == []


def test_the_last_day_is_spelled_out_for_the_person_and_the_model(khipu, talk):
    assert "2027-03-12" in khipu.text("add", FREEZE, "--until", "friday")
    assert "until 2027-03-12" in khipu.text("list") and "until 2027-03-12" in talk.say("hi")[0]
    assert "2027-03-12 or 2027-03-19" in khipu.fails("add", FREEZE, "--until", "next friday")
