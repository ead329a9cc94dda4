#!/bin/sh
# Usage: system-packages.sh PROGRAM...
# Installs the missing programs through apt where that needs no password, and otherwise names them.
# It never fails: the step that needs a program says so itself, or is skipped.
set -u

missing=""
for program in "$@"; do
    command -v "$program" >/dev/null 2>&1 && continue
    case "$program" in
        wine) missing="$missing wine wine64" ;;
        wine-preloader) ls /usr/lib/wine/*preloader >/dev/null 2>&1 || missing="$missing wine64-preloader" ;;
        x86_64-w64-mingw32-gcc) missing="$missing gcc-mingw-w64-x86-64-win32" ;;
        mingw-zlib) [ -e /usr/x86_64-w64-mingw32/lib/libz.a ] || missing="$missing libz-mingw-w64-dev" ;;
        xz) missing="$missing xz-utils" ;;
        bwrap) [ "$(uname)" = Linux ] && missing="$missing bubblewrap" ;; # the host's sandbox
        npm) missing="$missing nodejs npm" ;;
        venv) missing="$missing python3-venv" ;;
        *) missing="$missing $program" ;;
    esac
done
[ -z "$missing" ] && exit 0

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo -n "$@"; fi
}

if command -v apt-get >/dev/null 2>&1 && as_root true 2>/dev/null; then
    echo "Installing system packages:$missing"
    as_root apt-get update -qq
    # shellcheck disable=SC2086 # one argument for each package
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --yes --no-install-recommends $missing >/dev/null && exit 0
fi
echo "Missing system packages (Debian's names):$missing. Install them, then run make again." >&2
