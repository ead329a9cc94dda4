#!/bin/bash
# Usage: python.sh ARGUMENT...
# Runs the Windows Python of `make test-windows` under Wine.
set -euo pipefail
folder=$(realpath "$(dirname "$0")/../../.windows")
programs=$folder/programs

export WINEPREFIX=$folder/wine WINEDEBUG=-all LC_ALL=C.UTF-8
export WINEPATH="Z:$folder/git/bin;Z:$programs/Library/usr/bin;Z:$programs/powershell"
unset DISPLAY WAYLAND_DISPLAY PYTHONUTF8 PYTHONDONTWRITEBYTECODE TMPDIR
# No menu entries and no debugger; and without these two libraries, no download of Gecko or Mono.
off=winemenubuilder.exe,winedbg.exe,mshtml
if ! grep -qs disable "$WINEPREFIX/.update-timestamp"; then
    WINEDLLOVERRIDES="$off,mscoree=" wine winecfg -v win10 2>/dev/null
    # The embedding model is Linux's copy, so that nothing under Wine needs the network.
    ln -sfn "${XDG_CACHE_HOME:-$HOME/.cache}" "$WINEPREFIX/drive_c/users/$(id -un)/.cache"
    echo disable >"$WINEPREFIX/.update-timestamp" # an update would ask for Mono
fi
# PowerShell needs `mscoree` to load. NumPy needs Microsoft's C library, which lies beside Python.
export WINEDLLOVERRIDES="$off=;ucrtbase=n,b"
unset XDG_CACHE_HOME

# Wine hands only pipes to a program as Windows would.
wine "$programs/python.exe" "$@" </dev/null 2>&1 | cat
