import pytest

from tests.support.disk import snapshot, write


@pytest.fixture
def remembered(talk):
    def remember(command, **more):
        talk.ran(command, "fine")
        saved = talk.write("How to", f"Use `{command}`.", f"ran {command}", **more)
        assert saved["trust"] == "verified"
        return saved["id"]

    return remember


@pytest.mark.parametrize(
    ("command", "output", "code", "doubted"),
    [
        ("pnpm test", "bash: line 1: pnpm: command not found", 127, True),
        ("pnpm test", "zsh: command not found: pnpm", 127, True),
        ("pnpm test", "bash: pnpm：未找到命令", 127, True),
        ("pnpm test", "pnpm: The term 'pnpm' is not recognized as a name of a cmdlet", 1, True),
        ("pnpm test", 'npm error Missing script: "test"', 1, True),
        ("pnpm test", "sh: 1: vitest: not found", 127, True),
        ("make check", "make: *** No rule to make target 'check'.  Stop.", 2, True),
        ("pytest --fast", "pytest: error: unrecognized arguments: --fast", 4, True),
        (
            "python tools/gen.py",
            "python: can't open file '/w/tools/gen.py': [Errno 2] No such file",
            2,
            True,
        ),
        (
            "pytest tests/a.py",
            "tests/a.py:3: FileNotFoundError: No such file or directory: 'x.json'\n1 failed",
            1,
            False,
        ),
        ("pnpm test", "FAIL cli.test.ts: expected 'unknown option --x'\n2 failed", 1, False),
        ("pnpm test", "Error: connect ECONNREFUSED", 1, False),
    ],
)
def test_a_command_that_cannot_run_is_doubted_and_a_red_suite_is_not(
    talk, remembered, store, root, command, output, code, doubted
):
    name = remembered(command)
    before = snapshot(root / "projects")
    talk.anew().ran(f"cd . && {command} 2>&1" if "test" not in command else command, output, code)
    assert bool(store.get(name).doubted) == doubted
    talk.ran(command, "fine")
    assert store.get(name).doubted is None
    assert snapshot(root / "projects") == before


def test_only_the_project_and_folder_where_it_ran_count(talk, remembered, store, project, tmp_path):
    name = remembered("pnpm test", scope="global")
    missing = ("pnpm test", 'Missing script: "test"', 1)
    talk.anew(tmp_path).ran(*missing)
    talk.ran(*missing, directory=project / "docs")
    talk.ran("cd docs && pnpm test", *missing[1:])
    assert store.get(name).doubted is None
    talk.ran(*missing)
    assert "Missing script" in store.get(name).doubted


def test_a_file_or_literal_that_is_gone_is_doubted_wherever_shown_and_ranks_lower(
    talk, store, project, khipu
):
    store.add("The gateway port is public.")
    config = write(project / "app.toml", "port = 8443\n")
    talk.read("app.toml")
    name = talk.write("Gateway port", "The gateway port is 8443.", "read app.toml")["id"]
    best = store.search("gateway port")[0]
    assert best.memory.id == name
    config.write_text("port = 18443\n")
    reason = "`8443` is no longer in app.toml"
    (hit,) = [hit for hit in store.search("gateway port") if hit.memory.id == name]
    assert hit.memory.doubted == reason and hit.score < best.score
    assert reason in talk.anew().say("hi")[0] and reason in khipu.text("list")
    assert talk.call("read", name=name)["doubted"] == reason
    config.write_text("port = 8443\n")
    assert khipu("show", name)["doubted"] is None
    config.unlink()
    assert khipu("maintain")["doubted"] == [name]
    assert (khipu("accept", name)["doubted"], khipu("review")) == (None, [])


def test_another_devices_doubt_is_not_ours(talk, remembered, khipu, root):
    name = remembered("pnpm test")
    talk.ran("pnpm test", "bash: pnpm: command not found", 127)
    (log,) = (root / ".usage").iterdir()
    log.rename(log.with_name("laptop.jsonl"))
    assert khipu("show", name)["doubted"] is None


def test_a_program_that_a_runner_cannot_start_raises_a_doubt(talk, store):
    talk.ran("uv run mypy src", "Success")
    talk.write("Types", "Check with `uv run mypy src`.", "ran it")
    talk.ran("uv run mypy src", "error: Failed to spawn: `mypy`\n  Caused by: No such file", 2)
    assert "Failed to spawn" in store.get("Types").doubted
