# shellcheck shell=sh disable=SC2034 # Its variables are read by the scripts that source it.
# What the GitHub action and the GitLab job share. Each defines `blocked MESSAGE`, which does not return.

sha256_of() {
    if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$1" | cut -d ' ' -f 1
}

# unpack_release URL SHA256 DIR: sets `binary`. Nothing of the archive is used until its checksum holds.
unpack_release() {
    mkdir -p "$3"
    curl --disable --fail --silent --show-error --location --retry 2 --output "$3/release.tar.gz" --url "$1" ||
        blocked "the release archive cannot be downloaded. Check its address"
    [ "$(sha256_of "$3/release.tar.gz")" = "$(printf %s "$2" | tr -d '[:space:]' | tr A-F a-f)" ] ||
        blocked "the release archive does not have the given SHA-256. Take it from the release's .sha256 file"
    tar -xzf "$3/release.tar.gz" -C "$3" --strip-components 1 || blocked "that is not a release archive"
    binary=$3/glovebox
}

# build SOURCE DIR: sets `binary`. Cargo and rustup obey files in the working directory, so it leaves ours.
build() {
    (cd "$1" && cargo build --locked --release --target-dir "$2") ||
        blocked "glovebox did not build. It needs Rust 1.94 or later and a C compiler"
    binary=$2/release/glovebox
}

# get_list URL HEADER: prints every page of a list, as JSON. The header stays off the command line.
get_list() {
    page=1
    while :; do
        items=$(get "$1?per_page=100&page=$page" "$2") || return 1
        printf '%s\n' "$items"
        [ "$(printf %s "$items" | jq length)" = 100 ] || return 0
        page=$((page + 1))
    done
}

# get URL HEADER
get() {
    printf '%s\n' "$2" | curl --disable --fail --silent --show-error --retry 2 --header @- --url "$1"
}

# A jq function from a comment's text to the fingerprints that it approves. The command must start the
# comment, so that quoting someone else's text approves nothing. Whoever can push can also edit a
# maintainer's comment, so callers leave edited ones out.
APPROVED='def approved:
    (. // "") | split("\n")[0] // "" | select(test("^/glovebox accept( +[0-9a-f]{32})+\\s*$"))
    | scan("[0-9a-f]{32}");'
