# For bash and zsh. Puts nsq's starter first on PATH for each agent CLI that is installed, whatever came first before.
_nsq_put_starters_first() {
  local rest="$PATH:" own= starters= kind
  while [ -n "$rest" ]; do
    case "${rest%%:*}" in
      */nsq-guests/*) ;;
      *) own="$own${rest%%:*}:" ;;
    esac
    rest="${rest#*:}"
  done
  for kind in "${_nsq_kinds[@]}"; do
    rest="$own"
    while [ -n "$rest" ] && ! { [ -x "${rest%%:*}/$kind" ] && [ ! -d "${rest%%:*}/$kind" ]; }; do rest="${rest#*:}"; done
    [ -z "$rest" ] || starters="$starters$_nsq_layer/nsq-guests/$kind:"
  done
  [ "$PATH" = "$starters${own%:}" ] || PATH="$starters${own%:}"
}

# An alias that names a CLI by its path would go round PATH. Takes the alias's name and its value.
_nsq_lead_alias_to_starter() {
  local before= rest="$2" kind
  # Variables for the CLI may come first, with or without env.
  while [[ "$rest" == *' '* && ("${rest%% *}" == *=* || "${rest%% *}" == env) ]]; do
    before="$before${rest%% *} "
    rest="${rest#* }"
  done
  for kind in "${_nsq_kinds[@]}"; do
    case "${rest%% *}" in
      */"$kind" | */"$kind"[\"\']) builtin alias -- "$1=$before\"\$_nsq_layer/guest\" $kind $rest" ;;
    esac
  done
}

_nsq_resume_guest() {
  [ -n "$_nsq_resumes" ] || return 0
  _nsq_resumes=
  "$_nsq_layer/guest"
}
