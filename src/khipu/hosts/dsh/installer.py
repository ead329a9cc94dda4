"""Puts the plugin into a DSH home and takes it out again. It needs neither Node nor pnpm."""

import sys
from collections.abc import Sequence
from dataclasses import replace

from khipu.hosts.changes import Plan
from khipu.hosts.dsh.home import ROW_ID, Home, has_row, plugin_files
from khipu.hosts.dsh.patch import Patch


def plan_install(home: Home, store: str | None, disable: Sequence[str] = ()) -> Plan:
    """`store` is None for the default. `disable` has the row ids of plugins that Khipu replaces."""
    plan, file, record = Plan(), home.patch_file(), home.record()
    patch = Patch(file.path, file.text)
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
    for name, data in plugin_files().items():
        plan.put(home.plugin / name, data)
    plan.put(home.record_file, record.encode())
    plan.edit(file, patch.text)
    return plan


def plan_uninstall(home: Home) -> Plan:
    plan, file, record = Plan(), home.patch_file(), home.record()
    patch = Patch(file.path, file.text)
    for row_id in record.disabled:
        patch = patch.without({"id": row_id, "disabled": "true"}.__eq__)
        plan.notes.append(f"The plugin {row_id} is enabled again, with its data as it left it.")
    while has_row(patch):
        patch = patch.without(lambda entry: entry.get("insert", {}).get("id") == ROW_ID)
    plan.edit(file, None if record.created_patch and patch.text.strip() == "[]" else patch.text)
    for path in sorted(home.plugin.glob("*.js*")):
        plan.put(path, None)
    for profile in home.profiles_with_khipu():
        plan.notes.append(
            f"The profile {profile} loads Khipu itself: run `dsh plugin --profile {profile} remove "
            "dsh-khipu`, or delete its row."
        )
    return plan
