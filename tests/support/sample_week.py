"""A made-up week in a made-up project, which leaves something on every page of the board."""

from contextlib import contextmanager

from khipu import Store, clock
from khipu.hosts.descriptions import transcript_sources
from khipu.operations import lessons
from khipu.operations.past import finding, learning
from khipu.operations.workspace import Workspace
from tests.support.disk import jsonl, write
from tests.support.talk import Talk

#: What fails, its error, and what works.
_PITS = {
    "npm": ("npm test", "sh: 1: npm: not found", "pnpm test"),
    "jest": (
        "pnpm test --runInBand",
        "error: unknown option '--runInBand'",
        "pnpm test --no-threads",
    ),
    "prisma": (
        "prisma migrate dev",
        "bash: prisma: command not found",
        "pnpm exec prisma migrate dev",
    ),
}
_JOURNAL_TABS = ("overview", "diary", "status", "events", "search")


def live(root, project):
    """Returns the address of each page, by a name."""
    with Workspace(root) as workspace, Store(root, project) as store:
        talk = Talk(workspace, project)
        with _days_ago(6):
            _state_things(store)
        with _days_ago(4):
            _verify_things(talk, project)
            _fall_into(talk, "npm", "jest", "prisma")
        with _days_ago(2):
            _work(talk := talk.anew(), "Add a discount column to orders")
            _fall_into(talk, "prisma")
        with _days_ago(1):
            store.add("Postgres is on port 6543.", "Database port", tags=["database"])
            _work(talk := talk.anew(), "Which port is the local database on? The seed fails.")
            talk.write("Cache", "Sessions are cached in Redis for 15 minutes.", "a guess")
        learning.learn(
            workspace, finding.plan(workspace, transcript_sources(), [transcript(project)])
        )
        lesson = lessons.all_of(talk.conversation.scoped)[0]
    return {
        "home": "",
        "overview": "overview",
        "memories": "memories",
        "memory": "memory?id=Lint command",
        "lesson": f"memory?id={lesson.id}",
        "sessions": "sessions",
        "live": f"live?session={talk.session}",
        "past": "session?session=c0ffee&q=rounding",
        "opening": "context?prompt=which port is the local database on?",
        "learn": "learn",
        "review": "review",
        "settings": "settings",
    } | {f"journal-{tab}": f"journal?q=水泵&tab={tab}" for tab in _JOURNAL_TABS}


@contextmanager
def _days_ago(days):
    now = clock.seconds
    clock.seconds = lambda: now() - days * clock.DAY
    try:
        yield
    finally:
        clock.seconds = now


def _state_things(store):
    store.add("Postgres is on port 5433.", "Local database", tags=["database"])
    store.add("Prices are stored in cents, never as floats.", "Money", "rule")
    store.add("回答先给结论，再给理由；提交信息用英文。", "回复风格", tags=["偏好"], scope="global")
    store.add(
        "Never force-push a shared branch.",
        "Force pushes",
        scope="global",
        commands=["git push --force*"],
        hold=True,
    )


def _verify_things(talk, project):
    talk.say("Set up the project and run the tests")
    seed = write(project / "scripts" / "seed.sh", "")
    talk.ran("./scripts/seed.sh", "loaded 40 sample orders")
    talk.write(
        "Sample data", "`./scripts/seed.sh` loads 40 sample orders.", "ran it", tags=["database"]
    )
    seed.unlink()
    for command in ("pnpm eslint .", "pnpm lint"):
        talk.ran(command, "0 problems")
        talk.write("Lint command", f"Run `{command}` from the repository root.", "ran it")


def _fall_into(talk, *pits):
    for fails, error, works in (_PITS[pit] for pit in pits):
        talk.ran(fails, error, 127 if "not found" in error else 1)
        talk.ran(works, "done")
    talk.end_turn()


def _work(talk, prompt):
    talk.say(prompt)
    talk.ran("pnpm lint", "0 problems")
    talk.ran("pnpm test", "212 passed")
    talk.answer("Done. Lint and all 212 tests pass.")
    talk.end_turn()


def transcript(project):
    call = {"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": "pnpm test"}}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": "212 passed"}
    said = "The total was rounded for each line. Rounding once, at the end, mends it."
    messages = [
        ("user", "Invoice totals are off by a cent"),
        ("assistant", [call]),
        ("user", [result]),
        ("assistant", [{"type": "text", "text": said}]),
    ]
    records = [
        {
            "type": role,
            "message": {"role": role, "content": content},
            "sessionId": "c0ffee",
            "cwd": str(project),
            "uuid": f"record-{number}",
            "timestamp": clock.stamp(clock.seconds() - 9 * clock.DAY + 40 * number),
        }
        for number, (role, content) in enumerate(messages)
    ]
    return jsonl(project.parent / "transcripts" / "c0ffee.jsonl", records)
