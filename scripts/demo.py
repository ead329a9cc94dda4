"""`make demo`: the real DSH with Khipu, in a temporary home, with no key and no network."""

import os
import tempfile
from pathlib import Path

from khipu.files import policy
from khipu.hosts import shell_callers
from tests.support import dsh
from tests.support.command import spawn
from tests.support.repositories import new_repository

CHECK = """#!/bin/sh
[ "$APP_ENV" ] || { echo "error: APP_ENV is not set" >&2; exit 1; }
echo "12 checks passed"
"""


def show(heading, *texts):
    print(f"\n\033[1m{heading}\033[0m" if os.isatty(1) else f"\n{heading}")
    for text in texts:
        print("\n".join(f"    {line}" for line in str(text).splitlines()))


def expect(holds, what):
    if not holds:
        raise SystemExit(f"The demo failed: {what}.")


def first_session(home, project):
    with dsh.running(home, project) as host:
        request = host.turn(
            "Run the checks. And I always want commit messages in English.",
            dsh.bash("./check.sh"),
            dsh.write("Check status", "All checks pass.", "ran ./check.sh"),
            dsh.bash("APP_ENV=test ./check.sh"),
            dsh.bash("./seed.sh"),
            dsh.write(
                "Sample data", "`./seed.sh` loads 40 sample orders.", "I ran the seed script"
            ),
            dsh.write(
                "Commit language",
                "Commit messages are in English.",
                'the user said "I always want commit messages in English"',
                scope="global",
            ),
        )
    expect(policy.default() in request.system, "the policy was not sent")
    show(
        "1. One session. The model's standing instructions gain this policy:",
        policy.default(),
    )
    writes = [answer for answer in dsh.answers(request) if isinstance(answer, dict)]
    lines = [
        f"{w['title']}: {w.get('status') or w['trust']}. {w.get('note', '').partition('. ')[0]}"
        for w in writes
    ]
    show("2. It saves three memories. Khipu checks each against what really happened:", *lines)
    expect(
        [w.get("status") or w["trust"] for w in writes] == ["pending", "verified", "stated"],
        "trust",
    )
    (file,) = home.glob("khipu/projects/*/sample-data.md")
    show(f"3. The file on disk, {file.relative_to(home)}:", file.read_text("utf-8"))


def second_session(home, project, namesake):
    with dsh.running(home, project) as host:
        sent = dsh.blocks(host.turn("How do I load sample data?"))
        show("4. A new process. Its first request holds the memories, and a lesson:", *sent)
        expect("./seed.sh" in sent[0], "the fact was not recalled")
        expect("Works: `APP_ENV=test ./check.sh`" in sent[0], "the lesson was not served")

        rule = "Releases need a review first.", "--on-command", "./release.sh*", "--hold"
        spawn("-C", project, "add", *rule)
        release = dsh.bash("./seed.sh && ./release.sh")
        refusal = dsh.answers(host.turn("Release it.", release))[-1]
        show("5. You add a rule with --hold. The first call that matches does not run:", refusal)
        expect(not (project / "released").exists(), "the held call ran")
        host.turn("It has been reviewed.", release)
        expect((project / "released").exists(), "the same call did not go through")

        (project / "seed.sh").unlink()
        sent = dsh.blocks(host.turn("Load the sample data again."))
        show(
            "6. Someone deletes seed.sh. Before the memory can mislead, the model is sent:",
            sent[-1],
        )
        expect("doubted" in sent[-1], "the memory was not doubted")

        host.open(namesake)
        sent = dsh.blocks(host.turn("How do I load sample data?"))
        show("7. Another repository that is also called `api` sees only the global memory:", *sent)
        expect("seed.sh" not in "".join(sent), "the memory leaked")


def main():
    print("This is the real `dsh` with real commands. The chat model is scripted.")
    with tempfile.TemporaryDirectory(prefix="khipu-demo-") as temporary:
        top = Path(temporary)
        home = top / "dsh"
        for name in ("KHIPU_HOME", *shell_callers.marks()):
            os.environ.pop(name, None)
        os.environ.update(HOME=str(top), DSH_HOME=str(home))
        project, namesake = (new_repository(top / owner / "api") for owner in ("shop", "blog"))
        for name, text in {
            "check.sh": CHECK,
            "seed.sh": "#!/bin/sh\necho loaded 40 sample orders\n",
            "release.sh": "#!/bin/sh\ntouch released\n",
        }.items():
            (project / name).write_text(text)
            (project / name).chmod(0o755)
        dsh.install(home)
        first_session(home, project)
        second_session(home, project, namesake)
        show("8. What waits for you in `khipu review`:", spawn("-C", project, "review").out)


if __name__ == "__main__":
    main()
