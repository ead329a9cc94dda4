import json

import pytest

from tests.support.disk import write
from tests.support.hooks import Hooked
from tests.support.repositories import commit, git


@pytest.fixture(autouse=True)
def checkout(project):
    write(project / "src/app.ts", "")
    write(project / "web/package.json", '\ufeff{"scripts": {"build": "x", "test:unit": "x"}}')
    write(project / "Makefile", "DOC := docs\nall $(DOC): x\n\ttouch ran\nimage-%:\n\ttouch ran\n")
    write(project / "justfile", "fmt *args:\n  touch ran\n")
    write(project / ".gitignore", "*.local.md\n/reports\n")


def findings(khipu, at=None):
    outcome = khipu.run("check", "--json", at=at)
    found = json.loads(outcome.out)
    assert outcome.status == bool(found), outcome.err
    return [(finding["file"], finding["line"], finding["problem"]) for finding in found]


STALE = {
    "The entry point is `src/main.ts`.": "src/main.ts",
    "Routes are in src/routes.ts, by verb.": "src/routes.ts",
    "Read [the guide](docs/guide.md#setup).": "docs/guide.md",
    "Generate the client with `./scripts/gen.sh`.": "scripts/gen.sh",
    "Run `python tools/seed.py --all`.": "tools/seed.py",
    "Never push without `make check`.": "make target `check`",
    "If it is slow, run `cd web && npm run lint`.": "script `lint`",
    "提交前运行 `pnpm test:e2e`。": "script `test:e2e`",
    "Ship with `just release 1.0`.": "recipe `release`",
}
SOUND = """\
See `src/app.ts:12`, `app.ts`, `src/app.js`, [it](src/app.ts), [the web](https://a.invalid/b.md).
Each has `src/<name>.js`, `src/**/*.ts`, `src/{a,b}.ts`, `path/to/file.py` and `src/MyPage.tsx`.
Name tests after their module, e.g. `src/cart.test.ts`.
Builds go to `dist/app.js` and `reports/cover.md`; your own notes to `src/me.local.md`.
Create `src/settings.ts` first. Do not use `make clean`. `src/old.ts` was removed.
If `src/local.ts` exists, it wins. Run `make format/lint`.
We use `application/json`, `origin/main`, `github.com/a/b.go`, `/etc/app.yml`, `~/x/y.md`
and React/Next.js.
Run `make docs`, `make -j4 all V=1`, `make image-arm`, `make <target>`, `just fmt`, `pnpm install`,
`npm run build`, `npm run <script>`, `pnpm test:unit` or `yarn run eslint`. We make sure of it.

```js
import "./src/gone.js"
```

## Examples

`src/sample/gone.ts`, then `make gone`.
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_each_finding_has_its_file_and_line(khipu, project, root, newline):
    text = "\n".join([*STALE, "", "```sh", "# Set up", "make all", "make setup", "```"])
    (project / "AGENTS.md").write_bytes(("\ufeff" + text.replace("\n", newline)).encode())
    (project / "CLAUDE.md").symlink_to("AGENTS.md")
    write(project / ".khipu/db.md", "---\ntitle: DB\n---\n\nSee `src/db.ts`.")
    write(project / "web/guide.md", "`package.json` and `../src/app.ts` use `lib/gone.ts`.")
    (project / "web/CLAUDE.md").symlink_to("guide.md")
    expected = [
        (".khipu/db.md", 5, "src/db.ts"),
        *(("AGENTS.md", line, named) for line, named in enumerate(STALE.values(), 1)),
        ("AGENTS.md", len(STALE) + 5, "`setup`"),
        ("web/CLAUDE.md", 1, "lib/gone.ts"),
    ]
    for found, (file, line, named) in zip(findings(khipu, project / "src"), expected, strict=True):
        assert found[:2] == (file, line) and named in found[2]
    assert "AGENTS.md:1: `src/main.ts`" in khipu.run("check").out
    assert not root.exists() and not (project / "ran").exists()


def test_placeholders_examples_and_generated_files_are_no_findings(khipu, project):
    write(project / "AGENTS.md", SOUND)
    write(project / "node_modules/x/AGENTS.md", "`src/gone.ts`")
    write(project / ".khipu/old.md", "---\nuntil: 2001-01-01\n---\n`src/gone.ts`")
    assert findings(khipu) == []


def test_a_bare_name_counts_once_git_has_seen_it_go(khipu, project):
    write(project / "AGENTS.md", "Settings are in `config.ini`; we like none.\n\nSee `setup.cfg`.")
    commit(project, "setup.cfg")
    assert findings(khipu) == []
    git(project, "rm", "-q", "setup.cfg")
    assert [line for _, line, _ in findings(khipu)] == [3]


def test_a_command_that_sessions_saw_fail(khipu, project, tmp_path):
    write(project / "AGENTS.md", "Lint with `ruff --fix .`.\nTest with `pytest`.")
    session = Hooked(project)
    session.start()
    session.ran("ruff --fix .", "error: unexpected argument '--fix' found", 2)
    session.ran("pytest", "1 failed, 3 passed", 1)
    session.stop()
    [(_, line, problem)] = findings(khipu)
    assert line == 1 and "unexpected argument" in problem
    (other := tmp_path / "other").mkdir()
    write(other / "AGENTS.md", "Lint with `ruff --fix .`.")
    assert findings(khipu, other) == []
    Hooked(project).ran("ruff --fix .", "All checks passed!")
    assert findings(khipu) == []


def test_a_deleted_path_is_known_in_any_script(khipu, project):
    for folder in ("notes", "文档"):
        (project / folder).mkdir()
        commit(project, f"{folder}/plan")
        git(project, "rm", "-rq", folder)
    git(project, "commit", "-qm", "Tidy")
    write(project / "AGENTS.md", "See `notes/plan`.\n\nSee `文档/plan`.")
    assert [line for _, line, _ in findings(khipu)] == [1, 3]
