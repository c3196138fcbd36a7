# zsh reads this first, since ZDOTDIR names its folder. It puts ZDOTDIR back, so all the user's files follow.
_nsq_layer=$NSQ_SHELL_LAYER _nsq_resumes=${NSQ_RESUME_GUEST-} _nsq_kinds=(${=NSQ_GUEST_KINDS})
if (( ${+NSQ_OWN_ZDOTDIR} )); then ZDOTDIR=$NSQ_OWN_ZDOTDIR; else unset ZDOTDIR; fi
unset NSQ_SHELL_LAYER NSQ_RESUME_GUEST NSQ_GUEST_KINDS NSQ_OWN_ZDOTDIR
source "$_nsq_layer/path.sh"

_nsq_before_command() {
  emulate -L zsh
  _nsq_put_starters_first
}

_nsq_before_prompt() {
  emulate -L zsh
  local name
  for name in ${(k)aliases[(R)*/(${(j:|:)~_nsq_kinds})*]}; do _nsq_lead_alias_to_starter "$name" "$aliases[$name]"; done
  (( ${preexec_functions[(I)_nsq_before_command]} )) || preexec_functions+=(_nsq_before_command)
}

# A scheduled command runs just before the first prompt: after the user's files, which may replace the lists of hooks.
_nsq_start() {
  typeset -ga precmd_functions
  precmd_functions+=(_nsq_before_prompt)
  _nsq_before_prompt
  _nsq_resume_guest
}
zmodload zsh/sched && sched +0 _nsq_start

if [[ -f ${ZDOTDIR-$HOME}/.zshenv ]]; then source "${ZDOTDIR-$HOME}/.zshenv"; fi
