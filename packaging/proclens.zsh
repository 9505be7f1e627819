#compdef proclens
# Completion for zsh. proclens answers from its own tables.
local -a lines offers
local line result=1
lines=("${(@f)$(${${(Q)words[1]}/#\~\//$HOME/} --complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")

if [[ $lines[1] == command* ]]; then
    local start=${lines[1]#command }
    shift $start words
    (( CURRENT -= start ))
    _normal
    return
fi

for line in "${(@)lines[2,-1]}"; do
    offers+=("${${${line%%$'\t'*}//\\/\\\\}//:/\\:}${${line#*$'\t'}:+:${line#*$'\t'}}")
done
_describe proclens offers && result=0
[[ $PREFIX != --*=* ]] || compset -P 1 '*='
case $lines[1] in
files) _files && result=0 ;;
folders) _files -/ && result=0 ;;
esac
return result
