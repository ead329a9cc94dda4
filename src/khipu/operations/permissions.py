"""Who may do what to which memory. Every operation asks this one table."""

from enum import Enum, auto

from khipu.memory import Memory
from khipu.operations.workspace import Workspace
from khipu.search.catalog import Filter
from khipu.search.index import View
from khipu.sessions.session import Session

#: So many of the newest memories may be what the person meant instead.
_OTHERS_COMPARED = 200


class Role(Enum):
    PERSON = auto()
    AGENT = auto()
    #: It has these rights only under the setting `subagentWrites`, and otherwise none.
    SUBAGENT = auto()
    IMPORT = auto()
    #: It carries what this table allowed on another device.
    SYNC = auto()


class Action(Enum):
    """The value completes "Only a person can …"."""

    WRITE = "change memory"
    #: Put another text in its place, under its own title or another.
    REPLACE = "replace"
    #: Change its `commands`, `paths` or `until`.
    RETARGET = "change the commands, paths or last day of"
    HOLD = "set or lift a hold on"
    ARCHIVE = "archive"
    RESTORE = "restore"
    ROLL_BACK = "roll back"
    MOVE = "move"
    #: Make a text active on one's word alone, without the evidence gate.
    VOUCH = "vouch for"
    PURGE = "purge"
    #: Write into the checkout: a team note, or the block in `AGENTS.md`.
    SHARE = "write for the team"
    #: Import, set up sync, open the board, run a journal's scripts.
    ADMINISTER = "manage the store"


class Target(Enum):
    ANY = auto()
    #: What the person said, wrote or accepted.
    STATED = auto()
    #: A rule in the person's own words.
    RULE = auto()
    HELD_RULE = auto()
    #: A note in the checkout. Its history, and its end, are git's business.
    TEAM = auto()


class Grant(Enum):
    YES = auto()
    NO = auto()
    #: Only when the person has just asked for this action on this memory. `statements.py` says
    #: when newer words of theirs replace it without that.
    ASKED = auto()


YES, NO, ASKED = Grant.YES, Grant.NO, Grant.ASKED

#: The narrowest row that fits the memory counts.
# fmt: off
TABLE = {
    #                                      person agent  subagent import sync
    (Action.WRITE,      Target.ANY):       (YES,  YES,   YES,     YES,   YES),
    (Action.REPLACE,    Target.ANY):       (YES,  YES,   YES,     YES,   YES),
    (Action.REPLACE,    Target.STATED):    (YES,  ASKED, NO,      YES,   YES),
    (Action.REPLACE,    Target.HELD_RULE): (YES,  ASKED, NO,      NO,    YES),
    (Action.RETARGET,   Target.ANY):       (YES,  YES,   YES,     YES,   YES),
    (Action.RETARGET,   Target.STATED):    (YES,  ASKED, NO,      YES,   YES),
    (Action.RETARGET,   Target.RULE):      (YES,  NO,    NO,      YES,   YES),
    (Action.HOLD,       Target.ANY):       (YES,  NO,    NO,      NO,    YES),
    (Action.ARCHIVE,    Target.ANY):       (YES,  YES,   YES,     NO,    YES),
    (Action.ARCHIVE,    Target.STATED):    (YES,  ASKED, NO,      NO,    YES),
    (Action.RESTORE,    Target.ANY):       (YES,  YES,   YES,     NO,    YES),
    (Action.RESTORE,    Target.STATED):    (YES,  ASKED, NO,      NO,    YES),
    (Action.ROLL_BACK,  Target.ANY):       (YES,  YES,   YES,     NO,    YES),
    (Action.ROLL_BACK,  Target.STATED):    (YES,  ASKED, NO,      NO,    YES),
    (Action.MOVE,       Target.ANY):       (YES,  YES,   YES,     NO,    YES),
    (Action.MOVE,       Target.STATED):    (YES,  ASKED, NO,      NO,    YES),
    (Action.VOUCH,      Target.ANY):       (YES,  NO,    NO,      NO,    YES),
    (Action.PURGE,      Target.ANY):       (YES,  NO,    NO,      NO,    YES),
    (Action.SHARE,      Target.ANY):       (YES,  NO,    NO,      NO,    NO),
    (Action.REPLACE,    Target.TEAM):      (NO,   NO,    NO,      NO,    NO),
    (Action.ARCHIVE,    Target.TEAM):      (NO,   NO,    NO,      NO,    NO),
    (Action.RESTORE,    Target.TEAM):      (NO,   NO,    NO,      NO,    NO),
    (Action.ROLL_BACK,  Target.TEAM):      (NO,   NO,    NO,      NO,    NO),
    (Action.MOVE,       Target.TEAM):      (NO,   NO,    NO,      NO,    NO),
    (Action.VOUCH,      Target.TEAM):      (NO,   NO,    NO,      NO,    NO),
    (Action.PURGE,      Target.TEAM):      (NO,   NO,    NO,      NO,    NO),
    (Action.ADMINISTER, Target.ANY):       (YES,  NO,    NO,      NO,    NO),
}
# fmt: on


def grant(role: Role, action: Action, memory: Memory | None = None) -> Grant:
    targets = [Target.ANY]
    if memory and memory.trust == "stated":
        targets.append(Target.STATED)
    if memory and is_persons_rule(memory):
        targets += [Target.RULE, Target.HELD_RULE] if memory.hold else [Target.RULE]
    if memory and memory.is_teams:
        targets.append(Target.TEAM)
    rows = [TABLE[action, target] for target in targets if (action, target) in TABLE]
    return dict(zip(Role, rows[-1], strict=True))[role]


def is_persons_rule(memory: Memory) -> bool:
    return memory.kind == "rule" and memory.trust == "stated"


def was_asked(workspace: Workspace, action: Action, memory: Memory, session: Session) -> bool:
    from khipu.trust import language, requests, speech  # few operations come this far

    verbs = {
        Action.REPLACE: language.REPLACE,
        Action.RETARGET: language.REPLACE,
        Action.ARCHIVE: language.ARCHIVE,
        Action.RESTORE: language.RESTORE,
        Action.ROLL_BACK: language.ROLL_BACK,
        Action.MOVE: language.MOVE,
    }
    view = View((memory.project,), memory.branch) if memory.project else View()
    only = Filter(kind="rule") if memory.kind == "rule" else Filter(without_lessons=True)
    found = workspace.catalog.select(view, only, limit=_OTHERS_COMPARED)
    others = [other for other in found if other.id != memory.id]
    return requests.Request(verbs[action], memory, others).was_made(speech.exchanges(session))
