# A Qwen Code that the agent starts inherits nsq's hooks. Only the first that ran one is heard, for as long as it lives.
# Each hook's shell reads this in with `.`, so its parent is the Qwen Code that ran it.
nsq_owner=
{ read -r nsq_owner <"$1"; } 2>/dev/null
if [ "$nsq_owner" != "$PPID" ]; then
  if [ -n "$nsq_owner" ] && kill -0 "$nsq_owner" 2>/dev/null; then
    command -p cat >/dev/null
    exit 0
  fi
  { echo "$PPID" >"$1"; } 2>/dev/null
fi
