"""Stores and remotes of format 1, as the releases that wrote it really left them."""

import os

import pytest

from khipu.errors import StorageError
from khipu.files import guarded
from tests.support.disk import delete_folder, files_holding, snapshot, write
from tests.support.faults import command, each_fault
from tests.support.hooks import Hooked
from tests.support.releases import FIRST, LAST_OF_FORMAT_1, Release
from tests.support.repositories import git
from tests.support.transcripts import Transcript
from tests.sync.devices import bodies, settle

ROW = "Marta Ruiz | quetzal | 1200"
KEY = "ab_9fK3mQ7xLp2Zr8Tn4Vw6Yc1Hd5Js0GbE"
SAID = ("id", "title", "body", "kind", "tags", "importance", "scope", "status", "trust", "updated")


@pytest.fixture(scope="module", params=[FIRST, LAST_OF_FORMAT_1])
def release(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patched:
        for name in [name for name in os.environ if name.startswith(("KHIPU", "DSH_", "XDG_"))]:
            patched.delenv(name)
        running = Release(request.param, tmp_path_factory.mktemp("release"))
    with running.process:
        yield running


@pytest.fixture
def old(release, root, project):
    return release.on(root, project)


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "-b", "main", "remote.git")
    return tmp_path / "remote.git"


def meet_the_report(session):
    session.ran("./report.sh", "Error: REPORT_REGION is not set", 1)
    session.ran("REPORT_REGION=eu ./report.sh", ROW)
    session.stop()


def meet_the_flag(session):
    session.ran("cargo build --fast", "error: unexpected argument '--fast' found", 1)
    session.ran("cargo build --release", "Finished release in 3s")
    session.stop()


def meet_the_machine(session):
    session.ran("python -V", "bash: python: command not found", 127)
    session.ran("python3 -V", "Python 3.11.2")
    session.stop()


def said(memories):
    return [{key: memory[key] for key in SAID} for memory in memories]


def refuse(path, *_, **__):
    raise StorageError(f"Cannot write {path}.")


def holders(root, word):
    """A session's own log keeps its calls for a month, and never leaves the device."""
    return [name for name in files_holding(root, word) if not name.startswith(".local/sessions")]


def test_a_store_opens_whole_and_without_its_commands_output(old, khipu, root, home, project):
    old("add", "Node is pinned to 20.", "--title", "Node", "--tag", "ci")
    old("edit", "Node", "--body", "Node is pinned to 22.")
    old.say("Always answer briefly.")
    old.write(
        topic="Style", content="Always answer briefly.", evidence="the user said", kind="rule"
    )
    old.ran("./dev.sh", f"listening on port 8443\n{ROW}")
    old.write(topic="Port", content="`./dev.sh` listens on port 8443.", evidence="ran ./dev.sh")
    old.stop()
    old.say("The pay of quetzal is late. Remember that deploys wait for Friday.")
    old.stop()
    for meet in (meet_the_report, meet_the_flag, meet_the_machine):
        meet(old)
    for lesson in old("list", "--status", "pending"):
        if "REPORT_REGION" not in lesson["body"] and "Friday" not in lesson["body"]:
            old("discard", lesson["id"])
    past = Transcript(home, project).say("Why is the marzipan late?").answer("A cron job.")
    if knows_digests := old.release.commit != FIRST:
        old("learn", "--yes")
    before = old("export")
    versions = {m["id"]: [v["body"] for v in old("history", m["id"])] for m in before}
    assert {m["trust"] for m in before} == {"stated", "verified", "claimed"}
    assert len(holders(root, "quetzal")) >= 6

    after = khipu("export")
    assert said(after) == said(before)
    assert holders(root, "quetzal") == []
    assert khipu("show", "Style")["quote"] == "Always answer briefly."
    assert (
        next(m for m in after if m["title"] == "Port")["receipt"]["output"]
        == "listening on port 8443 …"
    )
    assert {m["id"]: [v["body"] for v in khipu("history", m["id"])] for m in after} == versions
    assert [item["review"] for item in khipu("review")] == ["candidate"]
    assert not any(finding["subject"] == "sync" for finding in khipu("doctor"))
    khipu("edit", "Port", "--tag", "dev")
    assert len(khipu("history", "Port")) == 2

    delete_folder(root / ".local")
    assert "REPORT_REGION=eu" in Hooked(project).start()
    if knows_digests:
        assert [hit["session"] for hit in khipu("past", "marzipan")] == [past.id]
        meet_the_machine(Hooked(project))
    meet_the_flag(Hooked(project))
    assert len(khipu("lessons")) == 1
    status, refusal = old.run("add", "More.")
    assert status and "Upgrade Khipu" in refusal


def test_a_device_that_is_behind_is_told_to_upgrade_and_loses_nothing(
    release, khipu, project, remote, tmp_path
):
    def upgraded(device):
        def run(*arguments):
            return khipu("--store", device.root, *arguments)

        run.root = device.root
        return run

    laptop, desktop = (release.on(tmp_path / name, project) for name in ("laptop", "desktop"))
    meet_the_report(laptop)
    laptop("add", "one\n\ntwo\n\nthree", "--title", "List")
    for device in (laptop, desktop):
        device("sync", remote)
    desktop.ran("./pay.sh", "Error: PAY_DAY is not set", 1)
    desktop.ran("PAY_DAY=3 ./pay.sh", ROW)
    desktop.stop()
    desktop("sync")
    desktop("edit", "List", "--body", "ONE\n\ntwo\n\nthree")
    desktop("add", "Not sent yet.")

    laptop = upgraded(laptop)
    laptop("edit", "List", "--body", "one\n\ntwo\n\nTHREE")
    laptop("sync")
    assert len(laptop("lessons")) == 2 and holders(laptop.root, "quetzal") == []
    assert git(remote, "grep", "-c", "REPORT_REGION", "main")
    assert "quetzal" not in git(remote, "grep", "-h", "", "main")

    before = snapshot(desktop.root)
    status, refusal = desktop.run("sync")
    assert status and "Upgrade Khipu" in refusal
    assert snapshot(desktop.root) == before

    desktop = upgraded(desktop)
    settle(desktop, laptop)
    assert bodies(laptop) == ["Not sent yet.", "ONE\n\ntwo\n\nTHREE"]
    assert laptop("review") == [] and len(desktop("lessons")) == 2

    def warnings(device):
        return [f["message"] for f in device("doctor") if f["subject"] == "sync"]

    assert all("history may still hold it" in warnings(device)[0] for device in (laptop, desktop))
    git(tmp_path, "clone", "-q", remote, "copy")
    git(tmp_path / "copy", "checkout", "-q", "--orphan", "fresh")
    git(tmp_path / "copy", "commit", "-q", "-m", "Start anew")
    git(tmp_path / "copy", "push", "-q", "--force", "origin", "fresh:main")
    for device in (laptop, desktop):
        delete_folder(device.root / ".local" / "sync.git")
        device("sync")
        assert warnings(device) == []
    assert "quetzal" not in git(remote, "log", "-p", "--all")


@pytest.mark.parametrize("release", [LAST_OF_FORMAT_1], indirect=True)
@pytest.mark.parametrize("can_write", [True, False])
def test_off_holds_in_a_store_that_has_nothing_else(old, root, project, monkeypatch, can_write):
    assert old.run("off")[0] == 0
    if not can_write:
        monkeypatch.setattr(guarded, "write", refuse)
    Hooked(project).say("The codename is okapi.")
    assert files_holding(root, "okapi") == []
    assert (root / "khipu.toml").exists() == can_write


def test_an_old_export_is_imported_without_the_output(release, khipu, root, project, tmp_path):
    old = release.on(tmp_path / "old", project)
    meet_the_report(old)
    file = write(tmp_path / "old.jsonl", old.run("export")[1])
    assert "quetzal" in file.read_text()
    khipu("import", file)
    assert len(khipu("lessons")) == 1 and holders(root, "quetzal") == []


@pytest.mark.parametrize("release", [FIRST], indirect=True)
def test_a_secret_that_the_release_did_not_know_never_travels(old, khipu, root, remote):
    typed = old("add", f"Login: {KEY}")["id"]
    old.write(topic="Staging", content=f"Staging takes {KEY} today.", evidence="guessed")
    assert "holds a secret" in khipu.fails("sync", remote)
    assert khipu("show", "Staging")["trust"] == "claimed"
    khipu("edit", typed, "--body", "The login is in the vault.")
    khipu("sync", remote)
    assert KEY[3:20].lower() not in git(remote, "log", "-p", "--all").lower()


@pytest.mark.parametrize("release", [FIRST], indirect=True)
def test_a_captured_fix_loses_what_an_earlier_step_printed(old, khipu, root):
    old.ran("./login.sh && ./check.sh", "quetzal\nAPP_ENV is not set", 1)
    old.ran("./login.sh && APP_ENV=test ./check.sh", "quetzal\nok")
    old.stop()
    assert "quetzal" in old("list", "--status", "pending")[0]["body"]
    assert "APP_ENV is not set" in khipu("lessons")[0]["body"] and holders(root, "quetzal") == []


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks real writers")
@pytest.mark.parametrize("release", [LAST_OF_FORMAT_1], indirect=True)
def test_an_upgrade_that_is_stopped_is_finished_by_the_next_command(
    old, khipu, root, home, project
):
    for meet in (meet_the_report, meet_the_machine, meet_the_report):
        meet(old)
    stores = []
    for _ in each_fault(home, command, "-C", project, "list"):
        khipu("maintain")
        stores.append(snapshot(root))
        assert holders(root, "quetzal") == []
        assert {
            name: data for name, data in stores[-1].items() if "khipu-tmp" not in name
        } == stores[0]


@pytest.mark.parametrize("release", [LAST_OF_FORMAT_1], indirect=True)
def test_a_store_that_cannot_be_written_is_read_and_exports_no_output(
    old, khipu, root, monkeypatch
):
    meet_the_report(old)
    monkeypatch.setattr(guarded, "write", refuse)
    assert "REPORT_REGION" in (exported := khipu.text("export")) and "quetzal" not in exported
    assert "format = 1" in (root / "khipu.toml").read_text()
