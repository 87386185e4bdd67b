# Bash completion for every sedpipe filter. Options and their choices are read from --help, and
# anything else completes as a file name.
_sedpipe() {
    local word=$2 previous=$3 help choices=
    help=$("$1" --help 2>/dev/null)
    if [[ $word == -* ]]; then
        choices=$(sed -n 's/^  ... \(--[a-z0-9-]*\).*/\1/p' <<<"$help")
    elif [[ $previous =~ ^--?[a-z0-9-]+$ ]]; then
        choices=$(grep -E -- "^ +(-., )?${previous}[ ,]" <<<"$help" |
            sed -n 's/^  ... --[a-z0-9-]* \([a-z0-9-]*|[a-z0-9|-]*\).*/\1/p' | tr '|' ' ')
    elif [[ ${1##*/} == crnn-model ]] && ((COMP_CWORD == 1)); then
        choices=$(sed -n 's/^\(usage:\)\? *crnn-model \([a-z]*\).*/\2/p' <<<"$help" | uniq)
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

# It is installed under each filter's name.
complete -o default -F _sedpipe "${BASH_SOURCE[0]##*/}"
