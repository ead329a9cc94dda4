"""What became of a branch on which a memory was saved."""

import re
from typing import Literal

from khipu.scope.git import Repository

Fate = Literal["open", "merged", "vanished"]


def fate(repository: Repository, branch: str, commit: str, base: str) -> Fate:
    """`commit` and `base` are the branch's head and the main branch's when the memory was saved.

    Merged means that a commit made on the branch, and not in main then, is in main now. So a
    branch that merely equals main, or follows it, is still open.
    """
    main = repository.main_branch()
    if not main or branch == main or not repository.ask("rev-parse", "--git-dir"):
        return "open"
    commit, base = (sha if re.fullmatch(r"[0-9a-f]{7,64}", sha) else "" for sha in (commit, base))
    made = _commits_made_on(repository, branch)
    own = [sha for sha in made if base and not _contains(repository, base, sha)]
    if commit and base and not _contains(repository, base, commit):
        own.append(commit)
    mains = repository.tips(main)
    if any(_contains(repository, tip, sha) for sha in own for tip in mains):
        return "merged"
    if repository.tips(branch) or repository.branch() == branch:
        return "open"
    # A commit unknown here was made on another device, where the branch may well be alive.
    known = commit and repository.ask("cat-file", "-t", commit)
    return "vanished" if known else "open"


def main_commit(repository: Repository) -> str:
    """The further ahead of the local main branch and `origin`'s."""
    tips = repository.tips(repository.main_branch())
    if len(set(tips)) == 2 and _contains(repository, tips[1], tips[0]):
        return tips[1]
    return tips[0] if tips else ""


def _commits_made_on(repository: Repository, branch: str) -> list[str]:
    """The newest of them. A deleted branch has no log, but the head's log remembers it."""
    made, current = [], ""
    head_log = repository.ask("reflog", "--format=%H %gs", "-n", "2000", "HEAD")
    for line in reversed(head_log.split("\n")):
        sha, _, action = line.partition(" ")
        if moved := re.match(r"checkout: moving from \S+ to (\S+)", action):
            current = moved[1]
        elif current == branch and _makes_commit(action):
            made.append(sha)
    branch_log = repository.ask("reflog", "--format=%H %gs", "-n", "20", f"refs/heads/{branch}")
    for line in reversed(branch_log.split("\n")):
        sha, _, action = line.partition(" ")
        if _makes_commit(action):
            made.append(sha)
    return list(dict.fromkeys(reversed(made)))[:20]


def _makes_commit(action: str) -> bool:
    return bool(re.match(r"commit|cherry-pick|revert|.*\((pick|squash|reword|continue)\)", action))


def _contains(repository: Repository, tip: str, commit: str) -> bool:
    return repository.ask("merge-base", tip, commit).startswith(commit)
