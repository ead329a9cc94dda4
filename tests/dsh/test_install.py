import json
import shutil
from pathlib import Path

import pytest
import yaml

from khipu.compat.settings import among
from khipu.hosts.dsh.home import has_row
from khipu.hosts.dsh.patch import Patch
from tests.support import dsh
from tests.support.disk import as_windows_saves, snapshot, write
from tests.support.scripted_model import Call

SAMPLES = Path(__file__).parents[1] / "samples"
THEIRS = """# mine
- id: locale  # why
  config:
    preference: !!js process.env.LANG_X ?? 'en'
    note: |
      - text
# the end
"""


@pytest.fixture
def patch(home):
    return home / ".dsh" / "cordis.patch.yml"


def rows(path):
    return Patch(path, path.read_text("utf-8-sig"))


@pytest.mark.parametrize(
    "before",
    [
        "[]\n",
        "# generated\n[]\n",
        THEIRS,
        as_windows_saves(THEIRS.encode()),
        "---\n  - id: a\n    disabled: true\n...\n",
        '[\n  {"id": "a", "disabled": true}\n]\n',
        "- insert:\n    - {id: a, name: b}\n",
        "- id: a\n  config: &c {x: 1}\n- id: b\n  config: *c\n",
    ],
)
def test_install_can_be_repeated_and_uninstall_restores_every_byte(
    khipu, patch, monkeypatch, before
):
    monkeypatch.setenv("PATH", "")
    original = write(patch, before).read_bytes()
    entries = rows(patch).entries()
    assert "id" in khipu.text("install", "--dry-run") and snapshot(patch.parent) == {
        patch.name: original
    }
    khipu("install")
    assert rows(patch).entries() == [
        *entries,
        {"insert": [{"id": "khipu", "name": (patch.parent / "plugins/khipu/index.js").as_uri()}]},
    ]
    assert khipu("install")["changes"] == []
    khipu("uninstall")
    assert patch.read_bytes() == original and not (patch.parent / "plugins" / "khipu").exists()


@pytest.mark.parametrize(
    "before", [None, "", "# only a comment", "[] # none yet", "- id: a", "---\n"]
)
def test_no_file_is_left_that_would_stop_the_host(khipu, patch, before):
    if before is not None:
        write(patch, before)
    khipu("install")
    assert has_row(rows(patch))
    khipu("uninstall")
    assert (
        not patch.exists()
        if before is None
        else isinstance(yaml.safe_load(patch.read_text()), list)
    )


def test_a_row_that_the_user_moved_and_configured_is_respected(khipu, patch):
    ours = "    - id: khipu\n      name: ./plugins/khipu/index.js\n"
    ours += "      config: {capture: sometimes}\n"
    write(patch, f"- insert:\n{ours}    - {{id: a, name: b}}\n")
    khipu("install")
    assert patch.read_text().count("id: khipu") == 1
    assert "capture in the khipu row" in khipu.fails("doctor")
    khipu("uninstall")
    assert patch.read_text() == "- insert:\n    - {id: a, name: b}\n"


@pytest.mark.parametrize("broken", ["- id: [", "id: a", "[]\n- id: a", b"\xff\xfe-\x00"])
def test_a_broken_patch_is_named_and_left_alone(khipu, patch, broken):
    before = write(patch, broken).read_bytes()
    for command in ("install", "uninstall", "doctor"):
        assert "cordis.patch.yml" in khipu.fails(command)
    assert snapshot(patch.parent) == {patch.name: before}


def test_doctor_notices_a_stale_plugin_and_install_mends_it(khipu, patch):
    assert "not installed" in khipu.text("doctor")
    khipu("install")
    write(patch.parent / "plugins" / "khipu" / "index.js", "// an older release")
    assert "khipu install" in khipu.fails("doctor")
    khipu("install")
    assert {finding["level"] for finding in khipu("doctor")} == {"ok"}


def test_a_moved_home_is_noticed_and_its_row_mended_in_place(khipu, patch, monkeypatch):
    khipu("install")
    write(patch, patch.read_text() + "    config: {capture: all}  # mine\n")
    moved = patch.parent.rename(patch.parent.with_name("新 home #2"))
    monkeypatch.setenv("DSH_HOME", str(moved))
    assert patch.parent.as_uri() in khipu.fails("doctor")
    khipu("install")
    assert rows(moved / patch.name).inserted() == [
        {
            "id": "khipu",
            "name": (moved / "plugins/khipu/index.js").as_uri(),
            "config": {"capture": "all"},
        }
    ]
    assert "# mine" in (moved / patch.name).read_text()
    assert {finding["level"] for finding in khipu("doctor")} == {"ok"}


def test_a_bundle_gets_no_second_row(khipu, patch):
    write(
        patch.parent / "profiles/web/package.json",
        json.dumps({"dsh": {"profile": {"bundles": ["dsh-khipu"]}}}),
    )
    assert "No second row" in khipu.text("install")
    assert not patch.exists()


OLD_ROWS = """\
- insert:
    - id: dsh-layered-memory
      name: "@dsh-external/dsh-layered-memory"
      config: {maxIndexLines: 12, autoPending: false, recallLimit: 2, heatHalfLifeDays: 9}
    - id: memory
      name: dsh-memory
      config: {maxInjectedBytes: 8192, summarizeModel: small}
"""


@pytest.fixture
def old_plugins(patch):
    for sample in ("layered", "markdown", "vault"):
        shutil.copytree(SAMPLES / sample, patch.parent, dirs_exist_ok=True)
    write(
        patch.parent / "profiles/web/package.json",
        json.dumps({"dsh": {"profile": {"bundles": ["dsh-memory-vault"]}}}),
    )
    write(
        patch.parent / "profiles/web/cordis.patch.yml",
        "- id: dsh-memory\n  config: {recallLimit: 7}\n",
    )
    write(patch, OLD_ROWS)
    return snapshot(patch.parent)


def test_takeover_needs_consent(khipu, patch, old_plugins):
    assert "memory_search" in khipu.fails("install")
    assert "disabled: true" in khipu.text("install", "--dry-run")
    assert snapshot(patch.parent) == old_plugins


def test_takeover_imports_copies_settings_and_is_undone(khipu, patch, old_plugins, workspace):
    khipu("install", "--yes")
    assert len(khipu("list", "--all-scopes", "--status", "any")) == 37
    settings = workspace.settings
    assert (
        settings.max_index_lines,
        settings.capture,
        settings.auto_recall_limit,
        among(settings).recall_limit,
    ) == (12, "off", 2, 7)
    assert (settings.max_index_bytes, among(settings).summarize_model) == (8192, "small")
    assert {"vault", "markdown"} <= set(settings.toolsets)
    assert {row["id"] for row in rows(patch).entries() if row.get("disabled")} == {
        "dsh-layered-memory",
        "memory",
        "dsh-memory",
    }
    assert khipu.text("doctor").count("heatHalfLifeDays") == 1
    assert khipu("install", "--yes")["changes"] == []
    khipu("uninstall")
    assert {
        name: data for name, data in snapshot(patch.parent).items() if not name.startswith("khipu")
    } == old_plugins


def test_an_old_setting_of_the_wrong_type_stops_the_takeover(khipu, patch, old_plugins):
    write(patch, OLD_ROWS.replace("8192", "lots"))
    assert f"maxInjectedBytes in {patch}" in khipu.fails("install", "--yes")
    assert not (patch.parent / "khipu").exists()


@pytest.mark.real_host
def test_the_host_starts_from_a_patch_with_tags_before_and_after(home, project):
    patch = home / "我的 dsh #1" / "cordis.patch.yml"
    write(patch, as_windows_saves(THEIRS.encode()))
    dsh.install(patch.parent)
    with dsh.running(patch.parent, project, env={"PATH": ""}) as host:
        assert "memory_write" in host.turn("Hello.").tool_names


@pytest.mark.real_host
def test_khipu_takes_over_from_a_running_vault_and_hands_back(khipu, patch, project):
    profile, name = patch.parent / "profiles" / "sdk", "dsh-memory-vault"
    with dsh.running(patch.parent, project):  # creates the profile
        pass
    package = profile / "node_modules" / name
    bundle = {
        "name": name,
        "type": "module",
        "main": "index.js",
        "dsh": {"bundle": {"patch": "./cordis.patch.yml"}},
    }
    write(package / "package.json", json.dumps(bundle))
    write(package / "cordis.patch.yml", f"- insert:\n    - id: dsh-memory\n      name: {name}\n")
    shutil.copy(Path(__file__).with_name("vault_stand_in.mjs"), package / "index.js")
    manifest = json.loads((profile / "package.json").read_text())
    manifest["dsh"]["profile"]["bundles"].append(name)
    write(profile / "package.json", json.dumps(manifest))
    recall = Call("memory_recall", {"query": "staging"})

    def answer(call):
        with dsh.running(patch.parent, project) as host:
            return dsh.answers(host.turn("Go.", call))[-1]

    assert "stays on beside it" in khipu.text("install")
    assert (
        answer(Call("memory_remember", {"content": "Staging is on 8443.", "tags": ["ops"]}))
        == "vault: saved"
    )
    stored = snapshot(patch.parent / "storages")["dsh_memory.json"]
    khipu("install", "--yes")
    assert [(e["content"], e["tags"]) for e in answer(recall)["entries"]] == [
        ("Staging is on 8443.", ["ops"])
    ]
    khipu("uninstall")
    assert answer(recall) == "vault: Staging is on 8443."
    assert snapshot(patch.parent / "storages")["dsh_memory.json"] == stored
