"""Targets for files that people edit: hosts' configuration, and what lies in a checkout."""

import json
import re
import shutil
import tomllib
from contextlib import suppress

import yaml

from khipu import KhipuError
from khipu.files import team_folder
from khipu.hosts.descriptions import HOSTS
from khipu.hosts.dsh import installer as dsh_installer
from khipu.hosts.dsh.home import Home
from khipu.hosts.setup import installer, json_text
from khipu.importers import discovery, importing
from khipu.memory import STATUSES
from khipu.operations.drafts import PERSON
from khipu.operations.scoped_store import scoped_to
from khipu.operations.workspace import Workspace
from khipu.search.index import View
from khipu.team import instructions
from khipu.team.check import checking
from tests.fuzz import seeds
from tests.hosts.test_setup import THEIRS
from tests.support.disk import as_windows_saves, write
from tests.support.repositories import new_repository

_PATCHES = (
    "# mine\n- id: web\n  config: {port: 1} # why\n- insert:\n  - id: a\n    name: b\n",
    "[]\n",
)


def _said(text, suffix):
    """By another parser than the editor's, where there is one. An empty table says nothing."""

    def filled(value):
        if isinstance(value, dict):
            return {key: inner for key, item in value.items() if (inner := filled(item))}
        return [filled(item) for item in value] if isinstance(value, list) else repr(value)

    if suffix == ".toml":
        return filled(tomllib.loads(text))
    if suffix == ".json":
        return filled(json.loads(json_text.without_comments(text).strip() or "{}"))
    values = yaml.load(text, yaml.BaseLoader) or {}
    if isinstance(values, dict) and isinstance(memory := values.get("memory", ""), str | dict):
        unset = ("", "null", "~")
        values["memory"] = {} if memory in unset else memory
        if isinstance(memory, dict) and memory.get("provider") in unset:
            del memory["provider"]
    return filled(values or {})


class Configuration:
    """The first byte chooses a host's file, and the rest is what it holds."""

    words = (
        *seeds.words("hosts/descriptions/*.py"),
        "\r\n",
        "//",
        "/*",
        "*/",
        "[[hooks]]\n",
        "&a ",
    )

    def __init__(self, scratch):
        self.launch = installer.Launch(str(scratch / "store"))
        self.home = HOSTS["claude"].home.parent
        samples = [(host, *file) for host, files in THEIRS.items() for file in files.items()]
        samples = [sample for sample in samples if sample[0] not in ("opencode", "pi")]
        samples += [("dsh", ".dsh/cordis.patch.yml", text) for text in _PATCHES]
        self.files = [(host, self.home / name) for host, name, _ in samples]
        self.seeds = [
            bytes([at]) + saved(text.encode())
            for at, (*_, text) in enumerate(samples)
            for saved in (bytes, as_windows_saves)
        ]

    def __call__(self, data):
        host, file = self.files[sum(data[:1]) % len(self.files)]
        shutil.rmtree(HOSTS[host].home, ignore_errors=True)
        (self.home / ".claude.json").unlink(missing_ok=True)
        write(file, data[1:])
        try:
            before = _said(text := data[1:].decode("utf-8-sig"), file.suffix)
        except (ValueError, yaml.YAMLError, RecursionError):
            before = text = None
        try:
            self._apply(host, file, install=True)
        except KhipuError:
            assert file.read_bytes() == data[1:]
            return
        if before is None or "khipu" in text:
            return
        installed = file.read_text("utf-8-sig")
        assert "khipu" in str(_said(installed, file.suffix))
        assert not self._apply(host, file, install=True), "a second install has changed it"
        self._apply(host, file, install=False)
        after = file.read_bytes().decode("utf-8-sig")
        assert _said(after, file.suffix) == before, after
        own_words = set(re.findall(r"\w+", text)) - {"hooks", "mcpServers", "mcp_servers", "null"}
        assert own_words - set(HOSTS[host].hooks.events if HOSTS[host].hooks else ()) <= set(
            re.findall(r"\w+", after)
        ), after

    def _apply(self, host, file, *, install):
        if host == "dsh":
            home = Home(HOSTS[host].home)
            plan = (
                dsh_installer.plan_install(home, None)
                if install
                else dsh_installer.plan_uninstall(home)
            )
        else:
            plan = installer.plan(HOSTS[host], self.launch if install else None)
        changes = [change for change in plan.changes if change.path == file]
        for change in changes:
            write(file, change.new or b"")
        return changes


class Checkout:
    """The first byte chooses a team note, an instruction file, or another product's memories."""

    words = (
        *seeds.words("team/**/*.py", "importers/products/*.py", "files/team_folder.py"),
        *(
            "\n<!-- khipu:begin -->\n",
            "\n<!-- khipu:end -->\n",
            "\n---\n",
            "```sh\n",
            "\r\n",
            "\n§\n",
        ),
    )
    _OWN = {  # noqa: RUF012
        ".khipu/a.md": "---\nkind: rule\npaths: [a/**]\nuntil: 2099-01-01\n---\n`make lint`\n",
        ".khipu/发布.md": "---\ntitle: 发布\ncommands: [git push*]\n---\n- `npm run e2e`\n",
        "AGENTS.md": "# A\n\nSee [it](docs/a.md), src/b.py, `just x`.\n```sh\n$ make test\n```\n",
        "Makefile": "NAME := lint\n$(NAME) test: a\n\ttrue\ninclude b.mk\n",
        "package.json": '{"scripts": {"e2e": "true"}}',
        "justfile": "x *args:\n  true\n",
        ".gitignore": "/docs/*.md\n!a[bc]\n",
    }

    def __init__(self, scratch):
        self.root, self.project = scratch / "store", new_repository(scratch / "api")
        self.products = shutil.copytree(seeds.SAMPLES / "products", scratch / "products")
        own = [write(self.project / name, text) for name, text in self._OWN.items()]
        self.files = [*own, *own[:3] * 3, *seeds.files(self.products)]
        self.seeds = [bytes([at]) + path.read_bytes() for at, path in enumerate(self.files)]

    def __call__(self, data):
        file = self.files[sum(data[:1]) % len(self.files)]
        originals = {path: path.read_bytes() for path in (file, self.project / "AGENTS.md")}
        file.write_bytes(data[1:])
        shutil.rmtree(self.root, ignore_errors=True)
        try:
            with Workspace(self.root, semantic="off") as workspace:
                check = self._check_import if self.products in file.parents else self._check_team
                check(scoped_to(workspace, self.project), file)
        finally:
            for path, original in originals.items():
                path.write_bytes(original)

    def _check_team(self, scoped, file):
        agents = self.project / "AGENTS.md"
        for finding in checking.check(scoped.location):
            text = (self.project / finding.file).read_bytes()
            assert 1 <= finding.line <= len(text.splitlines()) + 1, finding
        notes = scoped.workspace.catalog.select(scoped.team_view())
        assert notes, "one note has cost the other"
        for note in notes:
            assert (note.scope, note.trust, note.hold, note.quote) == (
                "team",
                "claimed",
                False,
                None,
            )
            again = team_folder.parse(team_folder.render(note), str(note.path), 0).memory
            assert (again.body, again.commands, again.until) == (
                note.body,
                note.commands,
                note.until,
            )
        before = agents.read_bytes()
        try:
            instructions.write(scoped, PERSON)
        except KhipuError:
            assert file == agents and agents.read_bytes() == before
            return
        after = agents.read_bytes()
        assert not instructions.write(scoped, PERSON), "the block is never current"
        assert after.startswith(before.partition(b"<!-- khipu:begin -->")[0])
        assert (
            b"khipu:end" not in before
            or after.endswith(before.rpartition(b"<!-- khipu:end -->")[2])
            or after.startswith(before)
        )

    def _check_import(self, scoped, file):
        with suppress(KhipuError):
            first = importing.run(scoped, discovery.discover(file))
            again = importing.run(scoped, discovery.discover(file))
            assert not any(tally.new for tally in again), "a second import has added to the first"
            stored = scoped.workspace.catalog.count(View(statuses=STATUSES))
            assert stored == sum(tally.new for tally in first)
            assert scoped.workspace.catalog.problems() == []
