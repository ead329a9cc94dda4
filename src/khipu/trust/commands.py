"""What a shell command line does, as far as its text tells. Nothing here runs one."""

import posixpath
import re
from dataclasses import dataclass


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


#: Programs whose first argument says what they do.
WITH_SUBCOMMAND = _names(
    """apt apt-get aws az brew bun bundle cargo composer conda deno docker docker-compose dotnet
    flutter gcloud gh git go gradle gradlew helm just kubectl make mix mvn npm npx nvm pip pip3 pipx
    pnpm podman poetry pyenv rails rake rustup systemctl terraform uv yarn alembic prisma"""
)
#: Programs that only look at files or at the machine.
LOOKING = _names(
    """awk cat cd cut df diff dir du egrep env fd file find get-childitem get-content grep head jq
    less ls more nl printenv pwd readlink realpath rg sed select-string sort stat tail test tr tree
    type uname uniq wc whereis which whoami ["""
)
PROGRAMS = (
    WITH_SUBCOMMAND
    | LOOKING
    | _names(
        """ansible-playbook bash black chmod clang cmake cp ctest curl eslint ffmpeg gcc java javac
        jest mkdir mv mypy mysql nginx ninja node openssl php playwright prettier psql pwsh pytest
        python python3 redis-cli rm rsync ruby ruff scp sh sqlite3 ssh tar tox tsc uvicorn vite
        vitest wget"""
    )
)
_SAYING = _names("echo printf true : write-host write-output sleep exit")
_WRAPPERS = _names("sudo time env nohup command exec")
_TOKEN = re.compile(r"""\d?>>?&?\d?|&&|\|\||[;|\n]|(?:"[^"]*"|'[^']*'|[^\s;|&>])+""")


@dataclass(frozen=True)
class Step:
    """One program's run, without quotes, redirections and the filters that its output goes to."""

    #: Relative to where the command line started, or absolute.
    directory: str
    words: tuple[str, ...]
    #: Settings and wrappers before the program, such as `CI=1` or `sudo`.
    prefix: tuple[str, ...] = ()

    @property
    def program(self) -> str:
        name = self.words[0].replace("\\", "/").rpartition("/")[2].lower()
        return name.removesuffix(".exe").removesuffix(".cmd")

    @property
    def text(self) -> str:
        return " ".join(self.prefix + self.words)

    @property
    def only_says(self) -> bool:
        """Its output is the caller's own words, or Khipu's."""
        says = self.program in _SAYING and not re.search(r"\$(?!\?)|`", self.text)
        return says or self.program == "khipu" or self.words[1:3] == ("-m", "khipu")

    @property
    def only_looks(self) -> bool:
        if self.program == "git":
            return bool({"status", "log", "diff", "show", "grep", "blame"} & set(self.words[1:3]))
        asks_help = self.words[-1] in ("--help", "-h", "--version")
        return asks_help or self.program in _SAYING or (self.program in LOOKING and not self.edits)

    @property
    def edits(self) -> bool:
        return self.program == "sed" and any(word.startswith("-i") for word in self.words)


def steps(command: str) -> list[Step]:
    found: list[Step] = []
    directory, piped, redirected = ".", False, False
    words: list[str] = []
    for token in [*_TOKEN.findall(command[:4000].replace("\\\n", " ").split("<<")[0]), ";"]:
        if token in ("&&", "||", ";", "|", "\n"):
            step = _step(directory, words)
            if step and step.program in ("cd", "pushd", "set-location") and len(step.words) > 1:
                directory = posixpath.normpath(posixpath.join(directory, step.words[1]))
            elif step and not (piped and (step.only_looks or step.program == "tee")):
                found.append(step)
            words, piped = [], token == "|"
        elif re.fullmatch(r"\d?>>?&?\d?", token):
            redirected = "&" not in token
        elif redirected:
            redirected = False
        elif word := re.sub(r"""["']""", "", token).strip("()"):
            words.append(word)
    return found


def _step(directory: str, words: list[str]) -> Step | None:
    start = 0
    while start < len(words) - 1:
        if words[start] == "timeout" and words[start + 1][0].isdigit():
            words = [*words[:start], *words[start + 2 :]]
        elif words[start] in _WRAPPERS or re.match(r"\w+=", words[start]):
            start += 1
        else:
            break
    return Step(directory, tuple(words[start:]), tuple(words[:start])) if words[start:] else None


def hides_exit_status(command: str) -> bool:
    """`pytest | tail` and `pytest || true` end well however the tests went."""
    return any(token in ("|", "||", ";", "\n") for token in _TOKEN.findall(command[:4000].strip()))


_ACTIVITIES = {
    "test": r"\btest(?:s|ed|ing)?\b|pytest|jest|vitest|mocha|rspec|ctest|phpunit|unittest|\btox\b"
    r"|测试|单测|用例",
    "build": r"\bbuil[dt]|compil|\bcmake\b|webpack|\bgcc\b|mvn.* package|构建|编译|打包",
    "install": r"\binstall|\bdeps\b|dependenc|npm ci|uv sync|安装|依赖",
    "lint": r"lint|\bruff\b|flake8|clippy|代码检查|静态检查",
    "types": r"\btsc\b|mypy|pyright|type.?check|类型检查",
    "format": r"\bformat|prettier|\bblack\b|fmt\b|格式化",
    "deploy": r"deploy|rollout|publish|部署|发布|上线",
    "migrate": r"migrat|alembic|迁移",
    "serve": r"\bstart|\bserve|uvicorn|compose up|启动",
    "backup": r"back.?up|dump\b|备份",
    "generate": r"generat|codegen|生成",
}


def activities(text: str) -> set[str]:
    """The kinds of work that a command does or a sentence is about, in either language."""
    lower = text[:4000].lower()
    return {name for name, sign in _ACTIVITIES.items() if re.search(sign, lower, re.ASCII)}
