#!/bin/sh
# Usage: install-python.sh FOLDER
# Puts Windows builds of Python, bash and PowerShell there, with Khipu's dependencies.
set -eu
folder=$1
programs=$folder/programs

if ! command -v micromamba >/dev/null 2>&1; then
    echo "micromamba fetches the Windows programs. Put it on the PATH, then run make again." >&2
    exit 1
fi
rm -rf "$programs"
CONDA_OVERRIDE_WIN=10 micromamba create --yes --log-level error --prefix "$programs" \
    --platform win-64 --override-channels --channel conda-forge \
    python=3.11 m2-bash powershell >/dev/null
rm -rf "$programs/lib" # pip, laid out for Linux; to Windows this name and `Lib` are one

.venv/bin/uv pip install --quiet --python .venv/bin/python --target "$programs/Lib/site-packages" \
    --python-platform x86_64-pc-windows-msvc --python-version 3.11 \
    --editable '.[semantic]' hypothesis pytest pytest-xdist

# Wheels written in Rust get random bytes from this library, which Wine 8 lacks.
printf 'LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng=advapi32.SystemFunction036\n' >"$programs/random.def"
x86_64-w64-mingw32-gcc -shared -o "$programs/bcryptprimitives.dll" "$programs/random.def"
