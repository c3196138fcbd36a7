# status-line.sh COMMAND_FILE POST gives its input to nsq, and to the user's own status line if there is one.
nsq_input=$(command -p cat && echo .)
printf %s "${nsq_input%.}" | eval "$2" >/dev/null &
nsq_status=0
if [ -s "$1" ]; then
  printf %s "${nsq_input%.}" | /bin/sh -c "$(command -p cat "$1")"
  nsq_status=$?
fi
wait
exit $nsq_status
