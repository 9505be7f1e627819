# shellcheck shell=sh disable=SC2015,SC2154,SC3067
# Finds or receives the agent, and becomes it. transport.c sends this to the stdin of a bare sh, after
# $_mark and choose(), which sets $_hash and $_size for an architecture. A shell may read ahead, so all
# is one command in braces, and nothing more is sent until it has spoken. Variables start with _, so
# that they replace none of the environment's, which a tracked command gets.

say() {
    printf '\n%s %s\n' "$_mark" "$*"
}

give_up() {
    say "$@"
    exit 1
}

# Others may be able to rename the folder, so it is judged and used from inside.
enter() {
    mkdir -m 700 "$1" 2>/dev/null
    _why="cannot be written"
    [ -e "$1" ] || [ -L "$1" ] || return
    _why="is not a folder of this user alone"
    [ ! -L "$1" ] && cd -P "$1" 2>/dev/null && [ "${PWD##*/}" = "${1##*/}" ] && [ -O . ] || return
    case $(ls -ld .) in
    drwx--[-S]---*) ;;
    *) return 1 ;;
    esac
    _why="cannot be written"
    true 2>/dev/null >"$_part" && chmod 700 "$_part" || return
    _why="allows no programs"
    "./$_part" 2>/dev/null
    _runs=$?
    rm -f "$_part"
    return "$_runs"
}

has_hash() {
    [ -f "$1" ] && [ "$(sha256sum 2>/dev/null <"$1")" = "$_hash  -" ]
}

# Without sha256sum, the agent is sent every time.
has_arrived() {
    if command -v sha256sum >/dev/null; then
        has_hash "$_part"
    else
        [ $(($(wc -c <"$_part"))) = "$_size" ]
    fi
}

take_bytes() {
    if head -c 1 </dev/null 2>/dev/null; then
        head -c "$_size"
    else
        dd bs=1 count="$_size" 2>/dev/null
    fi
}

# The two newest others stay, since another version of proclens may be about to run one.
tidy() {
    # shellcheck disable=SC2012
    ls -t | while read -r _name; do
        case $_name in
        "$_agent") ;;
        proclens-agent-*) [ $((_others += 1)) -le 2 ] || rm -f "$_name" ;;
        part-*) find "$_name" -mmin +60 -exec rm -f {} \; ;;
        esac
    done
}

receive() {
    say send "$_architecture"
    _why="is full, or the agent arrived damaged"
    take_bytes | { cat >"$_part" || cat >/dev/null; } 2>/dev/null
    if has_arrived && chmod 700 "$_part" && mv -f "$_part" "$_agent"; then
        tidy 2>/dev/null
        return 0
    fi
    rm -f "$_part"
    return 1
}

# If proclens dies meanwhile, the end of stdin follows, and the part is removed.
trap '' HUP
[ -t 0 ] && give_up terminal
[ -r /proc/self/status ] || give_up tool /proc
for _tool in uname mkdir ls chmod cat mv rm; do
    command -v "$_tool" >/dev/null || give_up tool "$_tool"
done
_architecture=$(uname -m)
[ "$(uname -s)" = Linux ] || give_up architecture "$(uname -s)"
choose "$_architecture" || give_up architecture "$_architecture"
_agent=proclens-agent-${_hash%"${_hash#????????????????}"}
_part=part-$_mark
# toybox's id fails for a user who has no name.
while read -r _key _ _user _ && [ "$_key" != Uid: ]; do :; done </proc/self/status
_folder=proclens-agent-$_user
_start=$PWD
_before_start=$OLDPWD
_others=0
_reasons=
for _parent in "$TMPDIR" /data/local/tmp /tmp /var/tmp /dev/shm "$XDG_RUNTIME_DIR" "$HOME/.cache" "$HOME"; do
    [ "${_parent#/}" != "$_parent" ] && [ -d "$_parent" ] || continue
    if enter "$_parent/$_folder" && { { [ -x "$_agent" ] && has_hash "$_agent"; } || receive; }; then
        exec 9<.
        cd "$_start" 2>/dev/null || cd / || exit
        OLDPWD=$_before_start
        [ "$OLDPWD" ] || unset OLDPWD
        trap - HUP
        say ready
        exec "/proc/self/fd/9/$_agent"
    fi
    _reasons="$_reasons${_reasons:+; }$_parent/$_folder $_why"
done
give_up place "$_reasons"
