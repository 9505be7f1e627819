# shellcheck shell=bash
# Completion for bash, with bash-completion. proclens answers from its own tables.
_proclens() {
    # shellcheck disable=SC2034
    local cur prev words cword kind start word lines
    _init_completion -n =: || return
    mapfile -t lines < <("${1/#\~\//$HOME/}" --complete "${words[@]:1:cword-1}" "${cur//\\/}" 2>/dev/null)
    read -r kind start <<<"${lines[0]-}"

    if [[ $kind == command ]]; then
        # COMP_WORDS has more words, since bash splits at = and : too.
        local before offset=0
        printf -v before %s "${words[@]:0:start}"
        while [[ $before ]] && ((offset < COMP_CWORD)); do
            before=${before:${#COMP_WORDS[offset++]}}
        done
        _command_offset "$offset"
        return
    fi

    # bash replaces only $2, the end of the word.
    local kept=$((${#cur} - ${#2}))
    [[ $cur != --*=* ]] || cur=${cur#*=}
    case $kind in
    files) _filedir ;;
    folders) _filedir -d ;;
    esac
    # A process chooses its own name. Beside files bash does the quoting, and leaves a $ bare.
    local files=${#COMPREPLY[@]}
    for word in "${lines[@]:1}"; do
        word=${word%%$'\t'*}
        word=${word:kept}
        if [[ $word == *[!-+,.:/=@_[:alnum:]]* ]]; then
            ((files == 0)) || continue
            printf -v word %q "$word"
        fi
        COMPREPLY+=("$word")
    done
}
complete -F _proclens proclens
