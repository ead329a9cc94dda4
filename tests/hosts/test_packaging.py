"""Installed as users install it, outside the checkout."""

import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from tests.support import dsh
from tests.support.repositories import git

CHECKOUT = Path(__file__).parents[2]
TOOLS = Path(sys.executable).parent
#: Before any test moves the home folder: installers keep their settings and caches there.
ENVIRONMENT = dict(os.environ)


def run(*command, env=ENVIRONMENT, cwd=None):
    done = subprocess.run(
        list(map(str, command)), env=env, cwd=cwd, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the files that git tracks, as they now stand."""
    folder = tmp_path_factory.mktemp("source")
    for name in git(CHECKOUT, "ls-files", "--cached", "--others", "--exclude-standard", "-z").split(
        "\0"
    ):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    for step in (["init", "-q"], ["add", "-A"], ["commit", "-q", "-m", "Copy"]):
        git(folder, *step)
    return folder


@pytest.fixture(scope="module")
def built(source):
    run(sys.executable, "-m", "build", "--outdir", source.parent / "dist", source)
    return next((source.parent / "dist").glob("*.whl")), next(
        (source.parent / "dist").glob("*.tar.gz")
    )


def test_the_wheel_and_the_sdist_hold_every_file(source, built):
    wanted = {
        path.relative_to(source / "src").as_posix()
        for path in (source / "src").rglob("*")
        if path.is_file()
    }
    with zipfile.ZipFile(built[0]) as wheel, tarfile.open(built[1]) as sdist:
        assert wanted <= set(wheel.namelist())
        assert wanted <= {name.partition("/src/")[2] for name in sdist.getnames()}


def saves_and_recalls(dsh_home, project):
    with dsh.running(dsh_home, project) as host:
        host.turn(
            "We deploy on Fridays.",
            dsh.write("Deploys", "We deploy on Fridays.", "the user said so"),
        )
        host.open()
        return "We deploy on Fridays." in dsh.blocks(host.turn("When do we deploy?"))[0]


@pytest.mark.real_host
@pytest.mark.parametrize("how", ["pip, from the wheel", "uv tool, from a git URL"])
def test_a_clean_install_does_the_main_job(source, built, tmp_path, home, project, how):
    folder = tmp_path / "环境 env"
    if how.startswith("pip"):
        run(sys.executable, "-m", "venv", folder)
        run(folder / "bin" / "python", "-m", "pip", "install", "--quiet", built[0])
    else:
        places = {
            "UV_TOOL_DIR": str(folder),
            "UV_TOOL_BIN_DIR": str(folder / "bin"),
            "UV_NATIVE_TLS": "1",
        }
        run(
            TOOLS / "uv",
            "tool",
            "install",
            "--python",
            sys.executable,
            f"git+{source.as_uri()}",
            env=ENVIRONMENT | places,
        )
    for command in ("install", "doctor"):
        run(folder / "bin" / "khipu", command, env=None, cwd=project)
    assert (
        "not installed"
        in subprocess.run(
            [folder / "bin" / "khipu", "model", "pull"], capture_output=True, text=True, check=False
        ).stderr
    )
    assert saves_and_recalls(home / ".dsh", project)


@pytest.mark.real_host
@pytest.mark.other_host  # for pnpm
def test_the_bundle_finds_an_installed_khipu_and_never_clashes_with_install(
    source, home, project, khipu
):
    dsh_home, pnpm = home / ".dsh", Path(__file__).parent / "node_modules" / ".bin"
    quiet = {
        "DSH_HOME": str(dsh_home),
        "DSH_TELEMETRY_MODE": "DISABLED",
        "PATH": f"{pnpm}{os.pathsep}{os.environ['PATH']}",
    }
    run(
        TOOLS / "dsh",
        "plugin",
        "--profile",
        "sdk",
        "add",
        f"git+{source.as_uri()}",
        env=ENVIRONMENT | quiet,
    )
    with dsh.running(dsh_home, project, env={"PATH": "/nowhere"}) as host:
        assert "memory_write" not in host.turn("Hello.").tool_names
    with dsh.running(dsh_home, project, env={"PATH": str(TOOLS)}) as host:
        assert "memory_write" in host.turn("Hello.").tool_names
    assert "No second row" in khipu.text("install")
    assert saves_and_recalls(dsh_home, project)
