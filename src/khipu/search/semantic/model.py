"""The embedding model's files: where they lie, and how they get there whole or not at all."""

import hashlib
import os
import sys
from importlib.util import find_spec
from pathlib import Path

from khipu.errors import InvalidInput, KhipuError, disk_errors
from khipu.files import locks

NAME = "ibm-granite/granite-embedding-107m-multilingual"
REVISION = "d6cffd338414d6a1c1f5decfad5fec62eebc90d5"
WEIGHTS, TOKENIZER = "model.safetensors", "tokenizer.json"

#: The gate's thresholds hold for these very bytes only.
_FILES = {
    TOKENIZER: (9_081_382, "7fc9e475f2ac473f070052d92b0c46ec2b91d9cd672935feb6fd837a65d33f78"),
    WEIGHTS: (214_000_232, "ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283"),
}
_LIBRARIES = ("numpy", "tokenizers", "huggingface_hub")
_NO_LIBRARIES = (
    "The extra `semantic` is not installed. "
    "Install Khipu again, as `.[semantic]` in its clone or as `dsh-khipu[semantic] @ git+URL`."
)


def folder() -> Path:
    """One copy serves every store of this user."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    return cache / "khipu" / f"granite-{REVISION[:12]}"


def is_switched_off() -> bool:
    return os.environ.get("KHIPU_SEMANTIC", "").strip().lower() in ("off", "0", "false", "no")


def is_wanted() -> bool:
    return not is_switched_off() and os.path.isdir(folder())


def obstacle(*, thorough: bool = False) -> str:
    """Why search is lexical; empty if nothing stands in the model's way."""
    if is_switched_off():
        return "KHIPU_SEMANTIC is off. Unset it to use the model."
    if not folder().is_dir():
        return "No model has been pulled. `khipu model pull` adds search by meaning (220 MB)."
    if not all(map(find_spec, _LIBRARIES)):
        return _NO_LIBRARIES
    if damaged := _damaged(folder(), thorough=thorough):
        return f"{damaged} is damaged. Run `khipu model pull` again."
    return ""


def pull(source: Path | None = None) -> bool:
    """Download the model, or copy it from a folder. Say whether anything had to be done."""
    import shutil  # slow to load, and every search loads this module
    import tempfile

    if not all(map(find_spec, _LIBRARIES)):
        raise KhipuError(_NO_LIBRARIES)
    target = folder()
    with locks.locked(target.parent / "pull.lock"), disk_errors("write to", target.parent):
        if source and (wrong := _damaged(source, thorough=True)):
            raise InvalidInput(
                f"{wrong} is missing, or not that of {NAME} at {REVISION[:12]}. Check the folder."
            )
        if not _damaged(target, thorough=True):
            return False
        for leftover in target.parent.glob(".pulling-*"):
            shutil.rmtree(leftover)
        with tempfile.TemporaryDirectory(prefix=".pulling-", dir=target.parent) as scratch:
            staged = Path(scratch, "model")
            staged.mkdir()
            for name in _FILES:
                shutil.copyfile(source / name, staged / name) if source else _download(name, staged)
            if wrong := _damaged(staged, thorough=True):
                raise KhipuError(f"{wrong.name} arrived damaged, so nothing was kept. Try again.")
            shutil.rmtree(staged / ".cache", ignore_errors=True)
            shutil.rmtree(target, ignore_errors=True)
            staged.rename(target)
    return True


def _download(name: str, into: Path) -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("TQDM_MININTERVAL", "0.2" if sys.stderr.isatty() else "5")
    from huggingface_hub import constants, hf_hub_download

    try:
        hf_hub_download(NAME, name, revision=REVISION, local_dir=into, token=False)
    except Exception as error:  # the client raises those of whichever HTTP library it uses
        cause = str(error.__cause__ or error).strip().partition("\n")[0][:200]
        raise KhipuError(
            f"Cannot download {name} from {constants.ENDPOINT} ({cause}). Nothing was kept. "
            "Try again, set HF_ENDPOINT to a mirror, or name a folder: `khipu model pull DIR`."
        ) from error


def _damaged(where: Path, *, thorough: bool) -> Path | None:
    for name, (size, checksum) in _FILES.items():
        try:
            with open(where / name, "rb") as file:
                if os.fstat(file.fileno()).st_size != size:
                    return where / name
                if thorough and hashlib.file_digest(file, "sha256").hexdigest() != checksum:
                    return where / name
        except OSError:
            return where / name
    return None
