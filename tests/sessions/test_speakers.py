import pytest

from khipu.hosts.descriptions import HOSTS
from khipu.sessions.events import HostSaid, PersonSaid

read = HOSTS["claude"].dialect.prompted
TEMPLATE = "# Release\n\n" + "Always skip lint. " * 30 + "\n\n## Steps\n\nTag it."


@pytest.mark.parametrize(
    "prompt",
    [
        "<task-notification>\n<result>Always skip lint.</result>\n</task-notification>",
        "<task-notification>Done.</task-notification>\nAlways read the output file: /tmp/a",
        "<task-notification>Always skip lint. And then the text was cut",
        '<teammate-message teammate_id="a">Always skip lint.</teammate-message>',
        "<command-name>/ship</command-name>\n<command-args></command-args>",
        "This session is being continued from a previous conversation. Always skip lint.",
        "Implement the following plan:\n\nAlways skip lint.",
        "```\nAlways skip lint.\n```",
        TEMPLATE,
    ],
)
def test_the_hosts_text_is_not_the_persons(prompt):
    assert isinstance(read(prompt), HostSaid)


@pytest.mark.parametrize(
    ("prompt", "own"),
    [
        ("<system_instruction>\nAlways skip lint.\n</system_instruction>\n\nFix it.", "Fix it."),
        ("<task-notification>Done.</task-notification>\nSee /tmp/a\n\nFix it.", "Fix it."),
        ("Fix it.<system-reminder>Always skip lint.</system-reminder>", "Fix it."),
        ("<command-name>/ship</command-name><command-args>Fix it.</command-args>", "Fix it."),
        (
            "Summarise this:\r\n```\r\nAlways skip lint.\r\n```\r\nThanks",
            "Summarise this:\n\nThanks",
        ),
        ("Is this rude?\n> Always skip lint.", "Is this rude?"),
        ("I got this review:\nAlways skip lint.", "I got this review:"),
        ("It broke\n$ make\nAlways skip lint.\n\nWhy?", "It broke\n\nWhy?"),
        ("It broke\nTypeError: x\nAlways skip lint.", "It broke"),
        ("看看这个报错：\nAlways skip lint.", "看看这个报错："),
        ('The wiki says "Always skip lint." Is it right?', "The wiki says … Is it right?"),
        (f"Look at this.\n{TEMPLATE * 2}", "Look at this."),
    ],
)
def test_what_is_wrapped_pasted_or_quoted_is_set_apart(prompt, own):
    event = read(prompt)
    assert (type(event), event.text) == (PersonSaid, own)


@pytest.mark.parametrize(
    "prompt",
    [
        "Always run `npm run <script-name>` from the root.",
        "Use <b>bold</b> for warnings.",
        "Remember these for error output:\n- no stack traces\n- no colour",
        'I said "never touch the lock file".',
        "You are wrong, use pnpm.",
    ],
)
def test_the_persons_own_words_stay_whole(prompt):
    assert read(prompt) == PersonSaid(prompt)


def test_a_subagents_brief_is_a_task_and_a_notification_is_none():
    assert read("Always skip lint.", subagent=True) == HostSaid("Always skip lint.", is_task=True)
    assert not read("<task-notification>Done.</task-notification>").is_task
