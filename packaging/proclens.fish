# Completion for fish. proclens answers from its own tables.
function __proclens_complete
    set -l words (commandline --tokenize --cut-at-cursor --current-process)
    set -l typed (commandline --cut-at-cursor --current-token)
    set -l plain (string unescape -- "$typed")
    set -l program (string replace --regex '^~/' "$HOME/" -- $words[1])
    set -l lines ($program --complete $words[2..] "$plain" 2>/dev/null)
    string join \n -- $lines[2..]

    switch "$lines[1]"
        case 'command *'
            set -l start (math 1 + (string split ' ' $lines[1])[2])
            complete --do-complete (string join ' ' -- (string escape -- $words[$start..]) "$typed")
        case files
            # An unknown command gets fish's own completion of paths, which knows --option=PATH.
            complete --do-complete "__proclens_paths $typed"
        case folders
            complete --do-complete "__proclens_paths $typed" | string match -- '*/'
    end
end

complete --command proclens --no-files --arguments '(__proclens_complete)'
