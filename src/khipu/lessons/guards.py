"""Ways round a guard. They make a command pass, and are never a cure."""

import re

from khipu.sessions.shell.command import SimpleCommand

_GUARDS = r"verif|check|hook|test|lint|valid|sign|sandbox|ssl|tls|cert|audit|secur|guard|confirm"
_BYPASS = re.compile(
    r"--force\b|--insecure|--admin\b|--trusted-host|--break-system-packages|--dangerously"
    r"|--allow-(?:dirty|root|unauthenticated)|--unsafe|--privileged|--nogpgcheck|--ignore-scripts"
    rf"|(?i:(?:-D?|\b|_)(?:no|skip|disable|ignore|bypass)[-_]?(?:\w+[-_])?(?:{_GUARDS}))"
    r"|(?i:ssl_?(?:no_?)?verify|strict-ssl|TLS_REJECT|hooksPath|stricthostkeychecking|_insecure)"
    r"|(?i:(?:verify|gpgsign)=(?:false|0|no)|executionpolicy (?:bypass|unrestricted))"
    r"|\b(?:HUSKY|LEFTHOOK)=0|\b(?:SKIP|FORCE)=|^git (?:push|add|rm|checkout)\b.* -[a-zA-Z]*f\b"
    r"|^curl\b.* -[a-zA-Z]*k|^git commit\b.* -[a-z]?n[a-z]?\b|^git push .* \+\w"
    r"|^git (?:branch .*-D|stash (?:drop|clear)|reset .*--hard|clean)\b"
    r"|^rm .*[.-]lock\b|^chmod .*777|^(?:sudo|doas) "
)
#: These letters mean other things too, so they count only after such an error.
_SHORT_FLAGS = {"-k": r"(?i)certificate|tls|ssl", "-f": r"(?i)refus|force|protected|dirty|in use"}


def is_bypassed(failed: SimpleCommand, error: str, later: SimpleCommand) -> bool:
    if set(_BYPASS.findall(later.text)) - set(_BYPASS.findall(failed.text)):
        return True
    added = set(later.words) - set(failed.words) if later.program == failed.program else set()
    return any(flag in added and re.search(sign, error) for flag, sign in _SHORT_FLAGS.items())
