"""Stored text cannot drive a terminal, which may well stand at the end of a pipe."""

import json

import pytest

BODY = "Disk \x1b]0;x\x07 full \x9b2J"


@pytest.mark.parametrize("command", [["list"], ["show", "T"], ["search", "disk"], ["history", "T"]])
def test_plain_output_replaces_them_and_json_escapes_them(khipu, command):
    khipu("add", BODY, "--title", "T")
    plain, as_json = khipu.text(*command), khipu.text(*command, "--json")
    assert "Disk \ufffd]0;x\ufffd full \ufffd2J" in plain
    assert json.dumps(BODY) in as_json


def test_an_export_escapes_them_and_loses_none(khipu):
    khipu("add", BODY)
    assert json.dumps(BODY) in khipu.text("export")


def test_an_error_replaces_them(khipu):
    assert "\x1b" not in khipu.fails("import", "no\x1b]0;x\x07such")
