import re

from tests.support.disk import files_holding
from tests.support.hooks import Hooked
from tests.support.pages import Page
from tests.support.repositories import new_repository


def test_the_page_says_how_much_a_purge_takes(client, khipu, project, root):
    Hooked(project).say("The door code is PLUM. Now fix the walrus.")
    name = khipu("add", "The door code is PLUM.")["id"]
    shown = Page(client.get("/memory", params={"id": name})).text
    assert "1, in digests (0) and live logs (1)" in shown
    client.post("/act", data={"id": name, "action": "purge", "typed": name})
    assert files_holding(root, "PLUM") == [] and files_holding(root, "walrus")


def test_the_page_of_a_live_session_forgets_that_one_and_not_its_namesake(
    client, project, root, tmp_path
):
    for place, word in ((new_repository(tmp_path / "shop"), "walrus"), (project, "narwhal")):
        session = Hooked(place, session_id="one")
        session.start(), session.say(f"Feed the {word}.")
    shown = client.get("/live", params={"session": "one"}).text
    assert "walrus" in shown and "narwhal" not in shown
    client.post(
        "/forget", data={"session": re.search(r'name="session" value="(one@\w+)', shown)[1]}
    )
    assert files_holding(root, "walrus") == [] and files_holding(root, "narwhal")
