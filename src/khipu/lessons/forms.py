"""How a lesson knows its commands again. It keeps digests, which name nothing of a project."""

from khipu.lessons.causes import Cause
from khipu.lessons.runs import Run
from khipu.lessons.sightings import Sighting
from khipu.memory import digest
from khipu.sessions.shell.command import head
from khipu.sessions.shell.programs import WITH_SUBCOMMAND


def mark(text: str) -> str:
    return digest(text)[:10]


def of_run(run: Run) -> set[str]:
    """Every form that this run is a case of."""
    command = run.command
    start = " ".join(head(command)[:2])
    with_word = (f"{start} with {word.partition('=')[0]}" for word in command.words[1:12])
    bare = [] if command.prefix else [f"program {command.words[0]}"]
    bare += [f"program {word}" for word in command.prefix[:1] if "=" not in word]
    return set(map(mark, (_exact(run), *bare, *with_word)))


def failing(sighting: Sighting) -> str:
    failure = sighting.failure
    started = (*failure.command.prefix[:1], failure.command.words[0])
    if failure.cause is Cause.MISSING_PROGRAM and failure.culprit in started:
        return mark(f"program {failure.culprit}")
    if failure.cause is Cause.USAGE and failure.culprit.startswith("-"):
        return mark(f"{' '.join(head(failure.command)[:2])} with {failure.culprit}")
    return mark(_exact(sighting.run))


def working(sighting: Sighting) -> list[str]:
    """What a session runs that heeds the lesson."""
    cure = sighting.cure
    runs = cure.setup or ([cure.run] if cure.run else [])
    if cure.run and not cure.setup and sighting.failure.cause is Cause.MISSING_PROGRAM:
        program = cure.run.command.words[0]
        if program != sighting.failure.command.words[0] and program not in WITH_SUBCOMMAND:
            return [mark(f"program {program}")]
    return [mark(_exact(run)) for run in runs]


def _exact(run: Run) -> str:
    return f"{run.folder} {run.command.text}"
