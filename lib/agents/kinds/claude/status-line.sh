# status-line.sh COMMAND_FILE POST gives its input to nsq, and then to the user's own status line if there is one.
nsq_input=$(command -p cat && echo .)
# nsq brings the file up to date before it replies.
printf %s "${nsq_input%.}" | eval "$2" >/dev/null
[ ! -s "$1" ] || printf %s "${nsq_input%.}" | /bin/sh -c "$(command -p cat "$1")"
