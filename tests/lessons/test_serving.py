"""When memories reach the model, through the hooks."""

import pytest

from khipu import InvalidInput
from khipu.agent.host import HostServices
from khipu.sessions.events import Started
from tests.support.disk import write
from tests.support.hooks import Hooked

FAILURE = ("tool run --fast", "error: unknown option '--fast'", 2)


@pytest.fixture
def session(project):
    return Hooked(project)


@pytest.fixture
def learned(project):
    earlier = Hooked(project)
    earlier.ran(*FAILURE)
    earlier.ran("tool run")
    earlier.stop()


@pytest.fixture
def no_index(root):
    write(root / "khipu.toml", "maxIndexLines = 0\nmaxLessonBytes = 0\n")


@pytest.mark.usefixtures("learned")
def test_a_lesson_opens_a_session_a_compaction_and_a_subagent(session, project, store):
    store.add("Never touch the lock file.", kind="rule")
    subagent = Hooked(project, session_id=session.id, agent_id="a1").send("SubagentStart")
    for opening in (session.start(), session.start("compact"), subagent):
        assert "Works: `tool run`. (lesson, 1 session)" in opening and "lock file" in opening
    assert session.ran("tool status") + session.say("Now run the tool, fast") == ""


@pytest.mark.usefixtures("learned", "no_index")
def test_the_rest_come_at_their_program_and_again_at_the_error(session, khipu):
    assert session.start() + session.ran("ls") + session.ran("echo tool run") == ""
    assert "--fast" in session.ran("cd . && tool status")
    assert session.ran("tool status") == ""
    assert 'kind="remedy"' in session.ran(*FAILURE)
    assert session.ran(*FAILURE) == ""
    session.stop()
    session.stop()
    assert khipu("stats")["lessons"] == {"known": 1, "served": 1, "came_anyway": 1}


def test_the_opening_keeps_to_its_budget_and_ends_with_the_projects_commands(session, project):
    for number in range(40):
        session.ran(f"tool{number} run --fast", FAILURE[1], 2)
    for command in ("pnpm test", "cd web && pnpm build", "pnpm lint | tail", "pytest a.py", "ls"):
        session.ran(command)
    session.ran("make test", "1 failed", 2)
    session.stop()
    opening = Hooked(project).start()
    assert 2800 < len(opening.encode()) < 3200
    footnote = "§§ Commands that worked here: `pnpm test`, `cd web && pnpm build`"
    assert opening.splitlines()[-2] == footnote


@pytest.mark.usefixtures("no_index")
@pytest.mark.parametrize(
    ("text", "options", "matching", "other"),
    [
        ("Ask first.", {"commands": ["git push*"]}, "make && git -C . push", "echo git push"),
        (
            "Ask first.",
            {"commands": ["terraform apply"]},
            "A=1 terraform apply -x",
            "terraform plan",
        ),
        ("Ask first.", {"paths": ["migrations/**"]}, "cd migrations && cat a/1.sql", "cat a.sql"),
        ("Ask first.", {"paths": ["*.{ts,tsx}"]}, "echo x > web/App.tsx", "cat web/a.json"),
        ("Ask first.", {"paths": ["db/**"]}, "sed -i s/a/b/ db/*.sql", "cat *.sql"),
        ("Ask first.", {"commands": ["rm -r*"]}, "ls | xargs -n 1 rm -r", "xargs echo rm -r"),
        ("Ask first.", {"commands": "git push*, git tag*"}, "git tag v1", "git pull"),
        ("Ask first.", {"commands": ["git push"]}, "true; " * 50 + "git push", "git pull"),
        ("Run `pnpm deploy` only by day.", {}, "pnpm deploy --prod", "pnpm test"),
        ("改完要跑 make deploy 才会生效", {}, "make deploy", "make"),
        ("`python tools/gen.py` is slow.", {}, "python tools/gen.py", "python other.py"),
        ("config/app.toml is generated.", {}, "cat config/app.toml", "cat other/app.toml"),
        ("Run `pnpm deploy` by day.", {"commands": ["make ship"]}, "make ship", "pnpm deploy"),
    ],
)
def test_a_memory_arrives_with_the_first_matching_call(
    session, store, text, options, matching, other
):
    store.add(text, **options)
    assert session.ran(other) == ""
    assert session.ran(matching).count(text) == 1
    assert session.ran(matching) == ""
    session.start("compact")
    assert text in session.ran(matching)


def test_common_phrases_do_not_crowd_out_the_memory_that_names_the_call(session, store):
    store.add("`npm run seed` wipes the local database.")
    store.add("src/billing/rates.py is generated.")
    for number in range(15):
        store.add(f"`npm run job{number}` reads src/jobs/{number}.json.", kind="rule")
    assert "wipes the local database" in session.ran("npm run seed")
    assert "is generated" in session.ran("python src/billing/rates.py")


@pytest.mark.usefixtures("no_index")
def test_a_file_tool_brings_two_memories_at_most(session, store, project):
    for number in range(3):
        store.add(f"Note {number}.", paths=["migrations/"])
    edit = {"file_path": str(project / "migrations" / "1.sql"), "new_string": "x"}
    assert session.call("Edit", edit, {}).count("\n§ ") == 2


def test_a_hold_refuses_the_first_matching_call_of_a_session(session, khipu, project):
    khipu("add", "Never force-push main.", "--on-command", "git push --force*", "--hold")
    session.start()
    line = "make && git push --force origin"
    assert session.request("echo 'git push --force'") == session.request("git push") == {}
    refusal = session.request(line)
    assert refusal["permissionDecision"] == "deny"
    assert "Never force-push main." in refusal["permissionDecisionReason"]
    session.start("compact")
    assert session.request(line) == {}
    assert Hooked(project).request(line)["permissionDecision"] == "deny"
    assert Hooked(project).request("git push origin --force")["permissionDecision"] == "deny"
    assert Hooked(project).request("git push -m 'not --force' origin") == {}


def test_a_hold_on_a_folders_files_covers_the_folder_itself(session, store, project, root):
    write(project / "db" / "1.sql", "")
    write(root / "global" / "a.md", "---\npaths: ['db[z-a]']\n---\nA glob that is not valid.\n")
    store.add("Never remove a migration.", kind="rule", paths=["db/**"], hold=True)
    assert session.request("rm -r db")["permissionDecision"] == "deny"


def test_a_hold_covers_a_call_that_names_the_store(session, store, root):
    store.add("Never delete a whole folder.", kind="rule", commands=["rm -rf*"], hold=True)
    assert session.request(f"rm -rf '{root}'")["permissionDecision"] == "deny"


@pytest.mark.usefixtures("learned")
@pytest.mark.parametrize(
    "damaged",
    ["{", '{"sessions": [], "counts": 3}', '{"sessions": {}, "counts": {"met": {"a": 5}}}'],
)
def test_a_damaged_ledger_costs_only_its_counts(session, root, khipu, damaged):
    (ledger,) = (root / ".local" / "lessons").glob("*.json")
    write(ledger, damaged)
    assert "--fast" in session.start()
    session.ran("other --fast", FAILURE[1], 2)
    session.stop()
    assert khipu("stats")["lessons"]["known"] == 2


def test_a_header_that_is_not_the_persons_rule_holds_nothing(session, root):
    header = "kind: rule\ntrust: claimed\nhold: yes\ncommands: git push*"
    write(root / "global" / "a.md", f"---\n{header}\n---\nNo pushing.\n")
    assert "permissionDecision" not in session.request("git push")


def test_a_hold_that_cannot_be_noted_lets_the_call_through(session, store, root):
    store.add("Never force-push.", kind="rule", commands=["git push*"], hold=True)
    write(root / ".local" / "sessions", "a file in the folder's place")
    assert "permissionDecision" not in session.request("git push")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"commands": ["make && git push"]}, "joins commands"),
        ({"commands": ["^git push.*"]}, "regular expression"),
        ({"commands": ["git [push"]}, "never closes"),
        ({"commands": ["*"]}, "matches all"),
        ({"paths": ["../other/**"]}, "project's root"),
        ({"commands": ["Bash(git push:*)"]}, "permission rule"),
        ({"paths": ["/home/ann/shop/db/**"]}, "project's root"),
        ({"paths": ["[z-a].py"]}, "range"),
        ({"paths": ["*a" * 9]}, "too many wildcards"),
    ],
)
def test_a_bad_pattern_is_refused_with_its_cause(store, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        store.add("Ask first.", **options)
    assert store.list() == []


@pytest.mark.usefixtures("no_index")
@pytest.mark.parametrize("prompt", ["yes, do it", "继续"])
def test_a_short_prompt_is_read_with_the_last_answer(session, store, prompt):
    store.add("Rotating the staging certificate needs the VPN.")
    session.start()
    assert session.say(prompt) == ""
    session.stop("The build is green. Shall I rotate the staging certificate?")
    assert "VPN" in session.say(prompt)


def test_an_unsaved_correction_asks_for_a_write_twice_at_most(talk):
    talk.say("No, use pnpm, not npm.")
    talk.write("Package manager", "Use pnpm, not npm.", "the user said so")
    talk.end_turn()
    asked = []
    for _ in range(5):
        asked.append("memory_write" in "".join(talk.say("No, I told you to use tabs.")))
        talk.end_turn()
    assert asked == [False, True, True, False, False]


@pytest.mark.usefixtures("no_index")
def test_a_lesson_about_one_python_module_comes_with_that_module_alone(session, project):
    session.ran("python3 -m unittest", "ModuleNotFoundError: No module named 'shop'", 1)
    session.ran("PYTHONPATH=src python3 -m unittest")
    session.stop()
    assert session.ran("python3 -m unittest -v") == "", "the session that taught it knows it"
    later = Hooked(project)
    assert later.ran("python3 tools/rates.py") == ""
    assert "PYTHONPATH=src" in later.ran("python -m unittest discover")


def test_a_trap_of_zsh_is_not_told_to_a_host_that_always_runs_bash(talk):
    talk.ran("ls *.log", "zsh: no matches found: *.log", 1)
    talk.end_turn()
    openings = {
        shell: talk.anew(host=HostServices(shell=shell)).send(Started(str(talk.directory))).blocks
        for shell in ("", "bash")
    }
    assert "no matches found" in openings[""][0] and openings["bash"] == []


def test_a_failure_without_a_cure_does_not_hide_the_teams_cure(session, project, khipu):
    shared = "`tool run --fast` fails: unknown option. Works: `tool run --quick`."
    header = "---\ntitle: When `tool run --fast` fails\nsource: lesson\n---\n"
    write(project / ".khipu" / "fast.md", header + shared)
    session.ran(*FAILURE)
    session.stop()
    assert khipu("lessons") == [] and "--quick" in Hooked(project).start()
