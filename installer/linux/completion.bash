# shellcheck shell=bash
# Bash completion for both programs. Where nothing is offered, bash completes file names.
_matchbench() {
  local words
  if [[ $1 == *-cli ]]; then
    words=$("$1" --complete "${COMP_WORDS[@]:1:COMP_CWORD}")
  elif [[ $2 == -* ]]; then
    words=$("$1" --help | grep -o -- '--[a-z-]*')
  else
    # The options that take a name are also those of `match`.
    words=$("$1-cli" --complete match "$3" "$2")
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
complete -o default -F _matchbench matchbench matchbench-cli
