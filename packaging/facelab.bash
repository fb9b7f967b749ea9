# Completion for facelab. Commands, options and names come from the program itself.

_facelab() {
  local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} choices
  if ((COMP_CWORD == 1)); then
    choices=$("$program" --help | awk '/^  [a-z]/ && $1 != "facelab" {print $1}')
  elif [[ $word == -* ]]; then
    choices=$("$program" "$command" --help 2>/dev/null | awk '/^  --/ {print $1}')
  elif [[ $previous == "$command" ]]; then
    case $command in
      plugins) choices=$("$program" plugins 2>/dev/null | awk '{print $2}') ;;
      datasets | fetch) choices=$("$program" datasets 2>/dev/null | awk '/^  / {print $1}') ;;
      new-plugin) choices="method classifier noise preprocessor reader detector" ;;
    esac
  fi
  # compgen expands its words, and a card's name is an untrusted file name.
  mapfile -t COMPREPLY < <(compgen -W "${choices//[^[:alnum:][:space:]_.-]/}" -- "$word")
}

complete -o default -F _facelab facelab
