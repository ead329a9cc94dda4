"""Puts the plugin into a DSH home and takes it out again. It needs neither Node nor pnpm."""

import sys
from collections.abc import Sequence
from dataclasses import replace

from khipu import clock
from khipu.errors import Refused
from khipu.files import guarded
from khipu.hosts.changes import BACKUPS, Plan, left_alone, theirs_among
from khipu.hosts.dsh.home import BUNDLE, ROW_ID, Home, has_row, plugin_files
from khipu.hosts.dsh.patch import Patch, Row


def plan_install(home: Home, store: str | None, disable: Sequence[str] = ()) -> Plan:
    """`store` is None for the default. `disable` has the row ids of plugins that Khipu replaces."""
    plan, file, record = Plan(), home.patch_file(), home.record()
    patch = Patch(file.path, file.text)
    files = {home.plugin / name: data for name, data in plugin_files().items()}
    edited = theirs_among(home.path, files)
    if edited and not record.python:
        raise Refused(f"{left_alone(edited[0])} Move it away.")
    if any(row.get("id") == ROW_ID and not _is_own(row) for row in patch.inserted()):
        raise Refused(f"The row {ROW_ID} in {file.path} is another plugin's. Give it another id.")
    if not has_row(patch):
        if profiles := home.profiles_with_khipu():
            plan.notes.append(
                f"Khipu is already loaded by: {', '.join(profiles)}. No second row is added."
            )
        else:
            patch = patch.adding({"insert": [home.row]})
    for name in home.stray_names(patch):
        patch = patch.renaming(name, home.row["name"])
    for row_id in disable:
        patch = patch.adding({"id": row_id, "disabled": True})
    record = replace(
        record,
        python=sys.executable,
        store=record.store if store is None else store,
        created_patch=record.created_patch or (file.data is None and bool(patch.text)),
        disabled=list(dict.fromkeys([*record.disabled, *disable])),
    )
    # The row comes last: the host must never meet a row whose files are not there yet.
    for path, data in files.items():
        if path in edited:
            plan.put(home.path / BACKUPS / f"{path.name}.{clock.tick()}", guarded.read(path))
            plan.notes.append(f"{path} was not as Khipu wrote it. It is kept in {BACKUPS}.")
        plan.put(path, data)
    plan.put(home.record_file, record.encode())
    plan.edit(file, patch.text)
    return plan


def plan_uninstall(home: Home) -> Plan:
    plan, file, record = Plan(), home.patch_file(), home.record()
    patch = Patch(file.path, file.text)
    for row_id in record.disabled:
        patch = patch.without({"id": row_id, "disabled": "true"}.__eq__)
        plan.notes.append(f"The plugin {row_id} is enabled again, with its data as it left it.")
    shipped = plugin_files()
    there = [p for p in sorted(home.plugin.glob("*.js*")) if p.name in shipped or guarded.read(p)]
    files = {path: shipped.get(path.name, b"") for path in there}
    theirs = theirs_among(home.path, files)
    if record.python or home.plugin / "index.js" not in theirs:
        for row in filter(_is_own, patch.inserted()):
            if row.keys() - {"id", "name"}:
                plan.notes.append(f"What you added to the row is kept in {home.path / BACKUPS}.")
            patch = patch.without(lambda entry: _is_own(entry.get("insert", {})))
    plan.edit(file, patch.text, may_go=record.created_patch and patch.text.strip() == "[]")
    for path in files:
        if path not in theirs or (path == home.record_file and record.python):
            plan.put(path, None)
        else:
            plan.leave(left_alone(path))
    for profile in home.profiles_with_khipu():
        plan.notes.append(
            f"The profile {profile} loads Khipu itself: run `dsh plugin --profile {profile} remove "
            "dsh-khipu`, or delete its row."
        )
    return plan


def _is_own(row: Row) -> bool:
    name = str(row.get("name"))
    is_khipu = name == BUNDLE or name.endswith(f"/plugins/{ROW_ID}/index.js")
    return row.get("id") == ROW_ID and is_khipu
