"""What well-known programs are for."""

import re


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


#: Programs whose first argument says what they do.
WITH_SUBCOMMAND = _names(
    """apt apt-get aws az brew bun bundle cargo composer conda deno docker docker-compose dotnet
    flutter gcloud gh git go gradle gradlew helm just kubectl make mix mvn npm npx nvm pip pip3 pipx
    pnpm podman poetry pyenv rails rake rustup systemctl terraform uv yarn alembic prisma
    mise turbo"""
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
PACKAGE_MANAGERS = _names("npm pnpm yarn bun")
#: Programs whose output is the caller's own words.
SAYING = _names("echo printf true : write-host write-output sleep exit")
#: The shell's own bookkeeping.
BUILTINS = _names("cd pushd popd set-location set export unset local declare readonly shopt trap")
SHELLS = _names("sh bash zsh dash ksh")
#: Programs that run the rest of their arguments, each with its options that take a value.
WRAPPERS = {
    "sudo": _names("-u -g -h -p -C -D"),
    "env": _names("-u -C"),
    "timeout": _names("-s -k"),
    "nice": _names("-n"),
    **dict.fromkeys(("time", "nohup", "command", "exec", "stdbuf", "setsid"), _names("")),
}
#: The system's own tools, whose flags differ between GNU, BSD and Windows.
UTILITIES = _names(
    """awk base64 cat chmod cp cut date df diff du find grep head ln ls mktemp mv nc netstat ps
    readlink realpath rm sed seq sort stat tail tar touch tr uniq wc xargs"""
)
#: Programs that a machine has or lacks, whatever the project.
SYSTEM = (
    UTILITIES
    | SHELLS
    | _names(
        """ag bat bc brew clang cmake curl docker docker-compose fd g++ gawk gcc gh grealpath gsed
        gtimeout ip java jq lsof make md5 md5sum nproc node open perl pip pip3 podman pwsh py python
        python2 python3 rg rsync ruby sha256sum shasum sqlite3 ss strings tac timeout tree unzip
        watch wget xdg-open xxd yq zip"""
    )
)
GIT_LOOKING = _names(
    "status log diff show grep blame ls-files ls-tree rev-parse rev-list cat-file shortlog describe"
)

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
