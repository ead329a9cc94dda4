"""The cells of a column that a credential's name heads, in a drawn table or in CSV."""

from collections.abc import Iterator
from itertools import groupby

from khipu.secrets.names import SURE, USER, Name, Role, fits
from khipu.secrets.scanning import Found, Text, Value, compiled
from khipu.secrets.shapes import Shape

_ENDS_A_CELL = r"[*`]{0,2}(?: ?[(（][^\n|]{1,30}[)）])? {0,80}(?:[|,;\t]|\r?\n)"
#: A head with a rule below it, or else plain words with only a separator between.
_HEAD = r"(?=.*(\|)).*\n[-|+: ]{3,}\r?\n|(?:[^\s,;=(]+(?: [^\s,;=(]+)?([,;\t]))+[^\s,;=(]+\r?\n"
_DECORATED = r"""^(\*\*|[`"'])(.+)\1$"""
_WIDEST = 400
_PASSWORDS = SURE[Role.PASSWORD] | Shape.NUMBERED | Shape.NUMBER


def find(text: Text, names: list[Name]) -> Iterator[Found]:
    raw, done = text.raw, 0
    heading = (name for name in names if compiled(_ENDS_A_CELL).match(raw, name.end))
    for start, group in groupby(heading, lambda n: n.end - len(text.before(n.end, _WIDEST))):
        head = compiled(_HEAD).match(raw, start, start + 2 * _WIDEST) if start >= done else None
        if not head:
            continue
        bar, done = head[1] or head[2], head.end()
        columns = {raw.count(bar, start, name.start): name for name in group}
        width = head[0].partition("\n")[0].count(bar)
        has_users = bool(compiled(USER).search(head[0].lower()))
        while (row := compiled(r".*\n?").match(raw, done)) and row[0].count(bar) == width:
            for column, cell in enumerate(row[0].split(bar)):
                plain = compiled(_DECORATED).sub(r"\2", cell.strip()[:_WIDEST])
                value, name = Value(done + cell.find(plain), plain, "'"), columns.get(column)
                if name and (found := _in_a_cell(text, name, value, has_users=has_users)):
                    yield found
                done += len(cell) + 1
            done = row.end()


def _in_a_cell(text: Text, name: Name, value: Value, *, has_users: bool) -> Found | None:
    """Only a password beside a user's name is sure: another column may hold ids or names."""
    is_login = has_users and name.role is Role.PASSWORD
    if fits(value, _PASSWORDS if is_login else SURE[name.role], name.role):
        return text.found(value, name.kind, is_sure=is_login)
    is_likely = is_login and fits(value, Shape.WORD, name.role)
    return text.found(value, name.kind, is_sure=False) if is_likely else None
