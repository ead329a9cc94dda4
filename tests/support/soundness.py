"""A store is sound when no note is torn, and a rebuilt index equals the running one."""

from khipu import Store
from tests.support.disk import delete_folder


def assert_sound(root, project):
    """Every body must end with `end`. Returns the bodies by title."""

    def seen():
        with Store(root, project) as store:
            return (
                store.list(),
                [(hit.memory.id, hit.score) for hit in store.search("new end", 50)],
                store._workspace.catalog.problems(),
            )

    running = seen()
    delete_folder(root / ".local")
    assert seen() == running
    assert running[2] == []
    assert all(memory.body.endswith("end") for memory in running[0])
    return {memory.title: memory.body for memory in running[0]}
