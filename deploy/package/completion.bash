# Bash completion for rankmux and rankmuxd. It reads their --help, so it knows every verb and flag.

_rankmux() {
  local current=$2 previous=$3 program=${1/#\~/$HOME} verbs=() help word index words
  help=$("$program" --help)
  for ((index = 1; index < COMP_CWORD; index++)); do
    word=${COMP_WORDS[index]}
    if [ "$word" = -- ]; then # The rest is another command.
      if declare -F _command_offset >/dev/null; then _command_offset $((index + 1)); fi
      return
    fi
    if _rankmux_verbs "$help" | grep -qxF -e "$word"; then
      verbs+=("$word")
      help=$("$program" "${verbs[@]}" --help)
    fi
  done

  # Bash makes three words of --flag=value.
  [ "$previous" != = ] || previous=${COMP_WORDS[COMP_CWORD - 2]}
  if [[ $current == -* ]]; then
    words=$(grep -oP '^ +(-\S+, +)?\K--[^ ,{]+' <<<"$help")
  else
    words=$(awk -F '[{}]' -v flag=" $previous " 'index($1, flag) { gsub(",", " ", $2); print $2 }' \
      <<<"$help" && _rankmux_verbs "$help")
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

_rankmux_verbs() { sed -n '/^SUBCOMMANDS:/,/^$/s/^  \([a-z]\+\) .*/\1/p' <<<"$1"; }

complete -o default -F _rankmux rankmux rankmuxd
