# shellcheck shell=sh disable=SC2015,SC2154,SC3067
# Finds or receives the agent, and becomes it. transport.c sends this to the stdin of a bare sh, after
# $mark and choose(), which sets $hash and $size for an architecture. A shell may read ahead, so all
# is one command in braces, and nothing more is sent until it has spoken.

say() {
    printf '\n%s %s\n' "$mark" "$*"
}

give_up() {
    say "$@"
    exit 1
}

# Others may be able to rename the folder, so it is judged and used from inside.
enter() {
    mkdir -m 700 "$1" 2>/dev/null
    why="cannot be written"
    [ -e "$1" ] || [ -L "$1" ] || return
    why="is not a folder of this user alone"
    [ ! -L "$1" ] && cd -P "$1" 2>/dev/null && [ "${PWD##*/}" = "${1##*/}" ] && [ -O . ] || return
    case $(ls -ld .) in
    drwx--[-S]---*) ;;
    *) return 1 ;;
    esac
    why="cannot be written"
    true 2>/dev/null >"$part" && chmod 700 "$part" || return
    why="allows no programs"
    "./$part" 2>/dev/null
    runs=$?
    rm -f "$part"
    return "$runs"
}

has_hash() {
    [ -f "$1" ] && [ "$(sha256sum 2>/dev/null <"$1")" = "$hash  -" ]
}

# Without sha256sum, the agent is sent every time.
has_arrived() {
    if command -v sha256sum >/dev/null; then
        has_hash "$part"
    else
        [ $(($(wc -c <"$part"))) = "$size" ]
    fi
}

take_bytes() {
    if head -c 1 </dev/null 2>/dev/null; then
        head -c "$size"
    else
        dd bs=1 count="$size" 2>/dev/null
    fi
}

# The two newest others stay, since another version of proclens may be about to run one.
tidy() {
    # shellcheck disable=SC2012
    ls -t | while read -r name; do
        case $name in
        "$agent") ;;
        proclens-agent-*) [ $((others += 1)) -le 2 ] || rm -f "$name" ;;
        part-*) find "$name" -mmin +60 -exec rm -f {} \; ;;
        esac
    done
}

receive() {
    say send "$architecture"
    why="is full, or the agent arrived damaged"
    take_bytes | { cat >"$part" || cat >/dev/null; } 2>/dev/null
    if has_arrived && chmod 700 "$part" && mv -f "$part" "$agent"; then
        tidy 2>/dev/null
        return 0
    fi
    rm -f "$part"
    return 1
}

# If proclens dies meanwhile, the end of stdin follows, and the part is removed.
trap '' HUP
[ -t 0 ] && give_up terminal
[ -r /proc/self/status ] || give_up tool /proc
for tool in uname mkdir ls chmod cat mv rm; do
    command -v "$tool" >/dev/null || give_up tool "$tool"
done
architecture=$(uname -m)
[ "$(uname -s)" = Linux ] || give_up architecture "$(uname -s)"
choose "$architecture" || give_up architecture "$architecture"
agent=proclens-agent-${hash%"${hash#????????????????}"}
part=part-$mark
# toybox's id fails for a user who has no name.
while read -r key _ user _ && [ "$key" != Uid: ]; do :; done </proc/self/status
folder=proclens-agent-$user
start=$PWD
before_start=$OLDPWD
others=0
reasons=
for parent in "$TMPDIR" /data/local/tmp /tmp /var/tmp /dev/shm "$XDG_RUNTIME_DIR" "$HOME/.cache" "$HOME"; do
    [ "${parent#/}" != "$parent" ] && [ -d "$parent" ] || continue
    if enter "$parent/$folder" && { { [ -x "$agent" ] && has_hash "$agent"; } || receive; }; then
        exec 9<.
        cd "$start" 2>/dev/null || cd / || exit
        OLDPWD=$before_start
        [ "$OLDPWD" ] || unset OLDPWD
        trap - HUP
        say ready
        exec "/proc/self/fd/9/$agent"
    fi
    reasons="$reasons${reasons:+; }$parent/$folder $why"
done
give_up place "$reasons"
