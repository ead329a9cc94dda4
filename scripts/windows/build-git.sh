#!/bin/sh
# Usage: build-git.sh FOLDER
# Compiles git's Windows port from the source that apt offers, and puts it in FOLDER/git.
# It has no HTTP, since the tests' remotes are folders.
set -eu
target=$1/git
build=$1/build

rm -rf "$build" "$target"
mkdir -p "$build/lists/partial" "$build/empty"
cd "$build"

# The machine's own mirrors, in lists that leave the system's alone.
# shellcheck disable=SC2016 # apt fills these in
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Origin: Debian' |
    sort -u >sources.list
apt_get() {
    apt-get -qq -o Dir::Etc::SourceList="$build/sources.list" -o Dir::Etc::SourceParts="$build/empty" \
        -o Dir::State::Lists="$build/lists" -o Dir::Cache="$build/empty" "$@"
}
apt_get update
apt_get source --download-only git >/dev/null
tar --extract --strip-components 1 --file git_*.orig.tar.xz
sed -i 's/^#include <.*>/\L&/' wrapper.c compat/win32/*.c # letter case counts here

echo "Compiling git for Windows, once. It takes a few minutes."
tools=x86_64-w64-mingw32
make --silent --jobs "$(nproc)" git.exe uname_S=MINGW uname_R=3 MSYSTEM=MINGW64 \
    CC=$tools-gcc AR=$tools-ar RC="$tools-windres -O coff" CFLAGS="-O0 -w" LDFLAGS=-static \
    NO_CURL=1 NO_EXPAT=1 NO_GETTEXT=1 NO_ICONV=1 NO_OPENSSL=1 \
    HAVE_LIBCHARSET_H= NEEDS_LIBICONV= USE_LIBPCRE= USE_NED_ALLOCATOR= >/dev/null

mkdir -p "$target/bin" "$target/share/git-core/templates/hooks" "$target/share/git-core/templates/info"
echo "Unnamed repository" >"$target/share/git-core/templates/description"
for name in git-upload-pack git-receive-pack git; do
    ln git.exe "$target/bin/$name.exe"
done
rm -rf "$build"
