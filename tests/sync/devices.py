from tests.support.disk import snapshot


def settle(*devices):
    """Sync in turn until all hold the same files, which two rounds must achieve."""
    for turn, device in enumerate((*devices, *devices), 1):
        device("sync")
        first, *others = (travelling(each.root) for each in devices)
        if turn >= len(devices) and all(other == first for other in others):
            break
    assert all(other == first for other in others)
    assert not any(b"<<<<<<<" in data for data in first.values())


def travelling(root):
    files = snapshot(root).items()
    return {name: data for name, data in files if not name.startswith(("device/", ".past/"))}


def bodies(device):
    return sorted(memory["body"] for memory in device("list"))
