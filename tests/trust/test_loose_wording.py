"""Writes as models word them: retold, rounded, and naming a command in part or not at all."""

import pytest

from khipu.hosts.descriptions import HOSTS
from khipu.sessions.dialect import RawCall


def verdict(talk, content, evidence, **more):
    reply = talk.write("Note", content, evidence, **more)
    return reply.get("status") or reply["trust"]


@pytest.mark.parametrize(
    ("content", "evidence", "expected"),
    [
        ("`pnpm run lint` is enough before a push.", "It came back fine.", "verified"),
        ("`pnpm run bundle` packs the widgets.", "It came back fine.", "pending"),
        ("`quill status` lists the drafts.", "Tried quill status.", "verified"),
        ("`quill publish` sends out the drafts.", "Tried quill publish.", "pending"),
        ("`harbor sync` copies the drafts.", "Ran harbor sync on the drafts.", "pending"),
        ("Drafts are cached in `drafts.sqlite`.", "Opened drafts.sqlite.", "pending"),
    ],
)
def test_a_command_that_never_ran_does_not_pass_for_its_neighbour(
    talk, content, evidence, expected
):
    talk.ran("pnpm run lint", "ok")
    talk.ran("quill status", "2 drafts\nquill can publish them")
    talk.ran("git commit -m 'Plan harbor sync for the drafts'", "1 file changed")
    assert verdict(talk, content, evidence) == expected


@pytest.mark.parametrize(
    ("content", "evidence"),
    [
        ("The `Invoice` tests pass with the new rounding.", "Looked at the summary: 40 pass."),
        ("The new rounding breaks nothing in the tests.", "pytest unit and pytest billing"),
        ("Leave out the slow cases with `pytest billing`.", "Ran it for the failing ones."),
        ("Skip the slow cases with `pytest billing`.", "Ran it for the failing ones."),
        ("Give ledger `--workers=64` for speed.", "Ran it earlier."),
        ("`/health` gives the ledger's uptime.", "curl -s localhost:81/health"),
        ("The ledger's search is open to all.", "curl -s localhost:81/ledger/search"),
        ("`spell docs` works as it is.", "Ran it on the docs."),
    ],
)
def test_a_failure_is_not_passed_off_by_indirect_words(talk, content, evidence):
    talk.ran("billing/invoice.py", "class Invoice: rounding", tool="read", category="file")
    talk.ran("ledger --workers=2", "ledger is ready")
    talk.ran("ledger --workers=64", "out of memory", 1)
    talk.ran("curl -s localhost:81/health", '{"error":"the ledger has no uptime yet"}')
    talk.ran("curl -s localhost:81/ledger/search | head", '{\n"a": 1,\n"b": 2,\n"status": 403\n}')
    talk.ran("which spell; spell docs | tail", "/bin/spell\nAs it is, stopped with code 3.")
    talk.ran("pytest unit", "12 passed")
    talk.ran("pytest billing | tail", "Invoice rounding\n2 failed, 40 passed")
    assert verdict(talk, content, evidence) == "pending"


def test_what_a_checker_found_stays_shown_once_it_is_put_right(talk):
    talk.ran("stylelint web | tail", "a.css: too deep (max-nesting)\nb.css: too deep\n2 problems")
    talk.ran("stylelint web | tail", "0 problems")
    reply = talk.write("CSS", "`max-nesting` is switched on.", "Two were too deep, then none.")
    assert reply["checked"] == "ran `stylelint web`"


def test_a_finding_may_be_told_without_a_word_of_failure(talk):
    talk.ran("flake8 app", "app/a.py:9:89: E501 line too long (97 > 88 characters)", 1)
    reply = talk.write("Width", "Lines may have 88 characters (`E501`).", "flake8 gave 97 > 88")
    assert reply["checked"] == "saw `flake8 app` fail"
    assert verdict(talk, "All lines pass `E501`.", "flake8 gave 97 > 88") == "pending"


@pytest.mark.parametrize(
    ("figure", "expected"),
    [("48 ms", "verified"), ("13s", "verified"), ("61 ms", "claimed"), ("48 rows", "claimed")],
)
def test_a_time_may_be_rounded_but_not_made_up(talk, figure, expected):
    talk.ran("make timing", "query 47.7 ms, import 12840 ms")
    assert verdict(talk, f"`make timing` shows {figure}.", "ran it") == expected


@pytest.mark.parametrize(
    ("line", "printed", "content"),
    [
        ("tidy src | tail; audit src | tail", "0 issues", "Finish with `audit src`."),
        ("hosts --all | cat -v", "alder\nbirch\ncedar\nelm", "`hosts --all` names the machines."),
    ],
)
def test_output_shows_how_a_command_behind_a_pipe_went(talk, line, printed, content):
    talk.ran(line, printed)
    assert verdict(talk, content, "ran it") == "verified"


@pytest.mark.parametrize(
    ("tool", "line", "printed"),
    [
        ("Bash", "tsc -b 2>&1 | head", "(Bash completed with no output)"),
        (
            "PowerShell",
            'tsc -b; if ($LASTEXITCODE) { "bad" } else { "zero diagnostics" }',
            "zero diagnostics",
        ),
    ],
)
def test_silence_and_a_chosen_message_are_read_as_claude_code_gives_them(talk, tool, line, printed):
    call = RawCall("call_1", tool, {"command": line}, str(talk.directory), {"stdout": printed})
    talk.send(*HOSTS["claude"].dialect.finished(call))
    assert verdict(talk, "`tsc -b` passes.", "It gave zero diagnostics.") == "verified"


def test_a_bare_program_name_means_a_run_that_worked(talk):
    talk.ran("TZ=UTC report daily", "sent")
    talk.ran("report daily", "no zone", 1)
    assert verdict(talk, "Put `TZ=UTC` before `report`.", "Sent with it.") == "verified"


@pytest.mark.parametrize(
    ("said", "content", "evidence", "served"),
    [
        (
            ["exports feel sluggish since the March upgrade"],
            "The maintainer finds exports sluggish since March.",
            "From the start of this chat.",
            "exports feel sluggish since the March upgrade",
        ),
        (
            ["scrap that link, somebody will take it for a permanent address one day"],
            "Receipts omit the storage URL, which readers could treat as a permanent address.",
            "The user had me scrap it.",
            "scrap that link, somebody will take it for a permanent address one day",
        ),
        (
            ["does the retry helper belong in the gateway?", "fine, gateway it is"],
            "The retry helper belongs in the gateway.",
            "Settled by the user.",
            "does the retry helper belong in the gateway?\nfine, gateway it is",
        ),
        (
            ["the nightly invoice export used to finish before breakfast, that has changed?"],
            "The nightly export used to finish before breakfast.",
            "The user noted it.",
            "the nightly invoice export used to finish before breakfast, that has changed?",
        ),
        (
            ["put the warnings and hints counters in bold so that people notice them sooner"],
            "warnings 和 hints 的计数要加粗。",
            "用户要求的",
            "put the warnings and hints counters in bold so that people notice them sooner",
        ),
    ],
)
def test_a_loose_retelling_is_saved_in_the_persons_words(
    talk, store, said, content, evidence, served
):
    for message in said:
        talk.say(message)
    memory = store.get(talk.write("Note", content, evidence)["id"])
    assert (memory.trust, memory.body) == ("stated", served)


@pytest.mark.parametrize(
    ("said", "content", "evidence"),
    [
        ("@docs/ROADMAP.md", "不要改 `ROADMAP.md`。", "用户交代过"),
        ("以后都用中文回答", "Invoices are rounded per line.", "The user said so."),
        ("hello", "The maintainer dislikes nightly exports.", "From earlier."),
        ("hello", "Nightly `export` jobs are unwanted.", "The user grumbled about them."),
        ("hello", "Nightly `export` jobs stay.", '"keep the nightly export" and "never drop it"'),
    ],
)
def test_neither_a_call_nor_a_stray_message_speaks_for_the_person(talk, said, content, evidence):
    talk.say(said)
    talk.ran("jobs export nightly", "nightly exports: 3 jobs")
    assert verdict(talk, content, evidence) == "pending"


def test_a_list_may_be_quoted_in_one_line(talk):
    talk.say("From now on every report has:\n- a date\n- an owner\n- a total\n- a checksum")
    quote = 'User: "every report has: a date, an owner, a total, a checksum"'
    assert verdict(talk, "Reports carry a date, owner, total and checksum.", quote) == "stated"


@pytest.mark.parametrize("said", ["Can there be a dark theme?", "Can't the theme be dark?"])
def test_a_wish_put_as_a_question_is_a_fact_in_the_persons_words(talk, store, said):
    talk.say(said)
    memory = store.get(talk.write("Note", "The theme is to be dark.", f'User: "{said}"')["id"])
    assert (memory.status, memory.kind, memory.body) == ("active", "fact", said)


def test_an_error_behind_a_task_runners_label_is_no_success(talk):
    talk.ran("tasks run pack 2>&1 | tail", "Finished in 2s\n[pack] ERROR task failed")
    assert verdict(talk, "`tasks run pack` builds the archive.", "tasks run pack") == "pending"
