"""Targets for what reads commands, their output, and what people say."""

import json
import re
from pathlib import Path

from khipu import KhipuError, clock, secrets, triggers
from khipu.files import lines, note
from khipu.lessons import forms, project_commands, sightings, wording
from khipu.lessons.ledger import Ledger
from khipu.memory import Memory
from khipu.sessions import records, speakers
from khipu.sessions.calls import ToolCall, as_kept, clean
from khipu.sessions.events import AgentSaid, CallFinished, PersonSaid
from khipu.sessions.session import Session
from khipu.trust import change_of_mind, clauses, evidence, language, reach, speech
from khipu.trust.by_person import Write
from khipu.trust.requests import Request
from tests.fuzz import seeds

ROOT = "/srv/shop-api"
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
_NOW = "2026-03-02T09:00:00.000Z"
_FAILURES = (
    ("cargo build --fast", "error: unexpected argument '--fast' found", "cargo build --release"),
    ("python -m pytest -q | tail", "bash: python: command not found", "python3 -m pytest -q"),
    ("cd web && npm run tset", 'npm error Missing script: "tset"', "cd web && npm run test"),
    ("make check", "error: APP_ENV is not set", "APP_ENV=test make check"),
    ("sed -i 's/a/b/' x.py", 'sed: 1: "x.py": invalid command code x', "sed -i '' 's/a/b/' x.py"),
    ("grep -r a --include=*.py .", "zsh: no matches found: --include=*.py", "grep -r a ."),
    ("go test ./...", "go: go.mod file not found in current directory", "cd api; go test ./..."),
    ("./run.sh 测试", "bash: ./run.sh: 未找到命令", "sh scripts/run.sh 测试"),
    ('git commit -m "Fix `parse`"', "bash: parse: command not found", "git commit -m 'Fix'"),
    ("tool sync a", "Something went wrong", "tool sync --all a"),
)


def _finished(line, output, outcome):
    call = ToolCall("c", "bash", "shell", outcome, line, output, directory=ROOT)
    return CallFinished(as_kept(call))


def _read_back(**values):
    memory = Memory("0123456789", created=_NOW, updated=_NOW, **values)
    return note.parse(note.render(memory), Path("store"), "global/note.md", 0)


def _letters(text):
    return iter(re.sub(r"[\s…]", "", text))


def _is_taken_from(part, whole):
    rest = _letters(whole)
    return all(letter in rest for letter in _letters(part))


class Commands:
    """A line, its output, and the line that is tried next."""

    words = (*seeds.words("lessons/*.py", "sessions/shell/*.py"), "&&", "||", "$(", "<<E\n", ROOT)

    def __init__(self, _):
        self.seeds = [seeds.joined(*failure) for failure in _FAILURES]
        for text in seeds.texts("sessions/test_shell.py", "lessons/test_learning.py"):
            self.seeds.append(seeds.joined(text, text, f"{text} -q"))

    def __call__(self, data):
        line, output, cure = seeds.parts(data, 3)
        unfinished = _finished(line, output, "unknown").call
        assert {command.outcome for command in unfinished.commands} <= {"unknown"}
        for outcome in ("failed", "succeeded"):
            events = [_finished(line, output, outcome), _finished(cure, "3 passed", "succeeded")]
            logged = lines.decode(lines.encode(map(records.encode, events)))
            assert list(map(records.decode, logged)) == events
            assert all(command.words for command in events[0].call.commands)
            reading, book = sightings.read(Session("s", events), ROOT), Ledger()
            project_commands.note(book, "s", reading.runs, [])
            assert all(text.isprintable() for text in project_commands.best(book))
            for sighting in reading.sightings.values():
                self._check_lesson(sighting)

    def _check_lesson(self, sighting):
        forms.failing(sighting), forms.working(sighting), forms.of_run(sighting.run)
        words = wording.of(sighting, ROOT)
        if not sighting.sessions_needed:
            return
        assert len(words.body.splitlines()) == 1 and len(words.body) < 700, words
        assert "§" not in words.body and not re.search(r"[\x00-\x1f]", words.body), words
        assert not (words.about_machine and ROOT in words.body), words
        commands = [words.trigger] if words.trigger else []
        receipts = [records.as_receipt(sighting.failure.call, sighting.failure.error)]
        stored = _read_back(
            title=words.title, body=words.body, commands=commands, receipts=receipts
        )
        assert (stored.memory.body, stored.memory.commands) == (words.body, commands), words
        assert not stored.problems, stored


class Speech:
    """What the agent asked, what the person typed, and the text and evidence of a write."""

    words = (*seeds.words("trust/language/*.toml", "sessions/speakers.py"), "```", "\n> ", "“", "”")

    def __init__(self, _):
        self.seeds = []
        for line in (
            (seeds.TESTS.parent / "bench/gate_cases/tuning.jsonl").read_bytes().splitlines()
        ):
            case = json.loads(line)
            shown = " ".join(str(value) for step in case["session"] for value in step.values())
            self.seeds.append(
                seeds.joined("", shown, case["write"]["content"], case["write"]["evidence"])
            )
        for text in seeds.texts("sessions/test_speakers.py", "trust/test_own_words.py"):
            self.seeds.append(seeds.joined("Use pnpm?", text, text, f'The user said "{text}"'))

    def __call__(self, data):
        asked, typed, body, cited = seeds.parts(data, 4)
        asked, body, cited = map(clean, (asked, body, cited))
        said = speakers.of_prompt(typed)
        assert _is_taken_from(said.text, clean(typed.replace("\r\n", "\n")))
        assert not isinstance(speakers.of_prompt(typed, subagent=True), PersonSaid)
        failed = _finished("make check", asked, "unknown")
        session = Session("s", [failed, AgentSaid(asked), said])
        for is_rule in (False, True):
            verdict = evidence.judge(Write(body, cited, "Title", is_rule), session)
            assert verdict.trust != "verified" or verdict.run.went_wrong, "nothing has succeeded"
            if verdict.trust == "stated":
                assert isinstance(said, PersonSaid) and verdict.quote
                assert _is_taken_from(verdict.quote, said.text), (verdict.quote, said.text)
        change_of_mind.is_suspected(said.text, cited, body)
        change_of_mind.leaves_nothing(clauses.orders(said.text), body, "Title")
        change_of_mind.leaves_nothing(clauses.statements(said.text), body, "Title")
        reach.is_tied(said.text, said.text, "api")
        rule = Memory("0123456789", "Title", body, created=_NOW, updated=_NOW)
        asked_for = Request(language.ARCHIVE, rule, []).was_made(speech.exchanges(session))
        assert isinstance(said, PersonSaid) or not asked_for


class Values:
    """One text as a place for secrets, as a date, and as a trigger."""

    words = (*seeds.words("secrets/*.py"), "年", "月", "日", "{a,b}", "**/", "[a-z]", "March")

    def __init__(self, _):
        dates = (
            "2026-03-02",
            "2 March 2026",
            "2026年3月2日",
            "1772442000",
            "2026-03-02T09:00+08:00",
        )
        patterns = ("git push*", "src/**/*.{ts,tsx}, docs/", "[a-c]?/迁移/**")
        texts = (*seeds.texts("trust/test_secrets.py"), *dates * 10, *patterns * 10)
        self.seeds = list(map(seeds.joined, texts))

    def __call__(self, data):
        [text] = seeds.parts(data, 1)
        masked = secrets.mask(text)
        assert secrets.mask(masked) == masked
        assert (masked == text) == (not secrets.kinds_found(text))
        assert _is_taken_from(masked.replace(secrets.MASK, ""), text)
        middle = len(text) // 2
        assert TOKEN not in secrets.mask(f"{text[:middle]} {TOKEN} {text[middle:]}")
        for check in (self._check_date, self._check_commands, self._check_paths):
            try:
                check(text)
            except KhipuError as error:
                assert len(str(error)) < 1000

    def _check_date(self, text):
        stamp = clock.parse(text)
        assert len(stamp) == len(_NOW) and clock.parse(stamp) == stamp
        clock.age(stamp)
        assert clock.parse_day(day := clock.parse_day(text)) == day

    def _check_commands(self, text):
        patterns = triggers.checked_commands(text)
        assert triggers.checked_commands(patterns) == patterns
        for pattern in patterns:
            for line in (pattern.replace("*", "x y"), "git push origin", "a" * 300):
                if triggers.matches_command(pattern, line.split(" ")):
                    assert all(f in line.lower() for f in triggers.fragments([pattern], []))

    def _check_paths(self, text):
        globs = triggers.checked_paths(text)
        assert triggers.checked_paths(globs) == globs
        for glob in globs:
            for path in (triggers.alternatives(glob)[-1].replace("*", "x"), "a/" * 200 + "a" * 200):
                if triggers.matches_path(glob, path):
                    assert any(f in path.lower() for f in triggers.fragments([], [glob]))
