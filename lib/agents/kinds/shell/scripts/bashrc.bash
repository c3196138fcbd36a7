# bash reads this in place of ~/.bashrc.
_nsq_layer=$NSQ_SHELL_LAYER _nsq_resumes=${NSQ_RESUME_GUEST-} _nsq_kinds=($NSQ_GUEST_KINDS) _nsq_logs_in=${NSQ_LOGIN_SHELL-}
unset NSQ_SHELL_LAYER NSQ_RESUME_GUEST NSQ_GUEST_KINDS NSQ_LOGIN_SHELL
. "$_nsq_layer/path.sh"

_nsq_before_prompt() {
  local status=$? name
  _nsq_put_starters_first
  for name in "${!BASH_ALIASES[@]}"; do _nsq_lead_alias_to_starter "$name" "${BASH_ALIASES[$name]}"; done
  _nsq_resume_guest
  return $status
}

# A .bashrc that ends in `exec zsh` or `exec fish` hands its PATH on.
_nsq_put_starters_first
if [ -n "$_nsq_logs_in" ]; then
  # The files of a login shell, in the order in which bash looks for them.
  if [ -r /etc/profile ]; then . /etc/profile; fi
  if [ -r ~/.bash_profile ]; then . ~/.bash_profile
  elif [ -r ~/.bash_login ]; then . ~/.bash_login
  elif [ -r ~/.profile ]; then . ~/.profile; fi
elif [ -f ~/.bashrc ]; then . ~/.bashrc; fi

# Last, since the user's own commands there may change PATH. It takes a list from bash 5.1.
if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)); then
  PROMPT_COMMAND[999]=_nsq_before_prompt
else
  PROMPT_COMMAND="${PROMPT_COMMAND-}"$'\n''[ -z "${_nsq_layer-}" ] || _nsq_before_prompt'
fi
