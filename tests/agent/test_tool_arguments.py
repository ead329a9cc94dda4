import json

import pytest

from khipu import InvalidInput, Refused
from khipu.compat import tools

NOTE = {"topic": "Icons", "content": "Icons are SVG.", "evidence": "the user said so"}


def read(tool, arguments):
    return tools.ALL[f"memory_{tool}"].arguments.checked(arguments, tool).model_dump()


@pytest.mark.parametrize(
    "tags",
    [
        '["ui","assets"]',
        "['ui', 'assets']",
        '["ui", "assets",]',
        "[ui, assets]",
        "ui，assets",
        ['["ui","assets"]'],
        json.dumps('["ui","assets"]'),
        ["ui", None, "assets"],
    ],
)
def test_tags_as_a_string(talk, store, tags):
    talk.say("Remember: Icons are SVG.")
    assert store.get(talk.call("write", **NOTE, tags=tags)["id"]).tags == ["ui", "assets"]


ENTRY = {"namespace": "api", "kind": "sop", "key": "release"}


@pytest.mark.parametrize(
    ("tool", "sent", "clean"),
    [
        ("search", {"Query": "Redis", "LIMIT": " 5 "}, {"query": "Redis", "limit": 5}),
        ("search", {"query": 8443, "limit": "5.0"}, {"query": "8443", "limit": 5}),
        ("search", {"query": "null", "limit": "null"}, {"query": "null"}),
        ("search", '{"query": "a"}', {"query": "a"}),
        ("search", {"arguments": '{"query": "a"}'}, {"query": "a"}),
        ("read", {"name": "a", "fromLine": "3"}, {"name": "a", "from_line": 3}),
        ("read", {"entry": json.dumps(ENTRY | {"kind": "SOP"})}, {"entry": ENTRY}),
        ("archive", {"name": "a", "unarchive": "True"}, {"name": "a", "unarchive": True}),
        (
            "write",
            NOTE | {"kind": "SOP ", "scope": "", "supersedes": "null"},
            NOTE | {"kind": "sop"},
        ),
        ("write", NOTE | {"content": '["a"]'}, NOTE | {"content": '["a"]'}),
        ("write", NOTE | {"tags": 2026}, NOTE | {"tags": ["2026"]}),
        ("write", NOTE | {"commands": "cut -f1,2*"}, NOTE | {"commands": ["cut -f1,2*"]}),
        ("write", NOTE | {"paths": "*.{js,ts},db/**"}, NOTE | {"paths": ["*.{js,ts}", "db/**"]}),
        ("write", NOTE | {"paths": "[Mm]akefile"}, NOTE | {"paths": ["[Mm]akefile"]}),
        ("write", NOTE | {"source_seqs": "[1, 2]"}, NOTE | {"sourceSeqs": [1, 2]}),
        ("write", NOTE | {"related": json.dumps([ENTRY])}, NOTE | {"related": [ENTRY]}),
    ],
)
def test_arguments_as_models_send_them_mean_the_same_as_clean_ones(tool, sent, clean):
    assert read(tool, sent) == read(tool, clean)
    assert {key: read(tool, sent)[key] for key in clean} == clean


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"tags": '["ui", "assets"'}, "tags starts like a list"),
        ({"tags": '[["ui"]]'}, "tags.0"),
        ({"Topic": "Logos"}, "topic is sent twice"),
        ({"importance": 3}, "importance: "),
        ({"commands": "^git push.*"}, "command pattern"),
        ({"paths": "../x"}, "path glob"),
        ({"until": "01/02/2031"}, "day or month first"),
        ({"hold": True}, "hold: "),
    ],
)
def test_what_cannot_be_read_is_named(talk, khipu, more, message):
    with pytest.raises(InvalidInput, match=message):
        talk.call("write", **NOTE | more)
    assert khipu("export") == []


def test_a_model_sets_keeps_and_clears_triggers_and_the_last_day(talk, store):
    talk.say("Remember: Icons are SVG.")
    when = {"commands": ["svgo*"], "paths": ["icons/**"], "until": "2099-03-02"}
    saved = talk.call("write", **NOTE | when | {"until": "2 March 2099"})
    assert saved.items() >= when.items()

    def stored():
        return {name: getattr(store.get(saved["id"]), name) for name in when}

    same = {"name": saved["id"], "content": NOTE["content"], "evidence": NOTE["evidence"]}
    talk.call("write", **NOTE, commands=[], paths="", until="")
    talk.call("update", **same)
    assert stored() == when
    talk.say(f"Update the memory {saved['id']}.")
    assert talk.call("update", **same, commands=[], paths="img/**", until="")["id"] == saved["id"]
    assert stored() == {"commands": [], "paths": ["img/**"], "until": None}


def test_a_model_cannot_disarm_a_hold(talk, store):
    rule = store.add("Never force a push.", kind="rule", commands=["git push -f*"], hold=True)
    talk.say("Never force a push.")
    for change in ({"commands": []}, {"until": "2020-01-01"}):
        with pytest.raises(Refused):
            talk.call("update", name=rule.id, content=rule.body, evidence="the user said", **change)
    assert store.get(rule.id).revision == rule.revision


def test_only_tools_that_never_replace_anything_are_called_additive():
    additive = [t.name for t in tools.ALL.values() if t.writes and not t.destructive]
    assert sorted(additive) == ["journal_append", "memory_remember"]
