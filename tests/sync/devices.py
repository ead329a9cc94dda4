from tests.support.disk import snapshot


def settle(*devices):
    for device in (*devices, *devices):
        device("sync")
    first, *others = (snapshot(device.root) for device in devices)
    assert all(other == first for other in others)
    assert not any(b"<<<<<<<" in data for data in first.values())


def bodies(device):
    return sorted(memory["body"] for memory in device("list"))
