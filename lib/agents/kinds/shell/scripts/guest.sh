#!/bin/sh
# Starts an agent CLI that was typed in a shell pane, with the flags and variables that let nsq follow it.
#
#   guest KIND PROGRAM [ARGUMENT...]    as typed. Wherever nsq has no part, it runs unchanged.
#   guest                               the one that the pane had when it was last ended
#
# A variable that is set here would replace one of the user's for the CLI, so each name starts with nsq_.
nsq_layer=${nsq_layer:-${0%/*}}

nsq_rest=$PATH: nsq_path=
while [ -n "$nsq_rest" ]; do
  case ${nsq_rest%%:*} in
    */nsq-guests/*) ;;
    *) nsq_path=$nsq_path${nsq_rest%%:*}: ;;
  esac
  nsq_rest=${nsq_rest#*:}
done
PATH=${nsq_path%:}

# nsq prints a line that ends in exec, or nothing. It refers to the typed words by position.
if [ -t 0 ] && [ -t 1 ]; then
  nsq_line=$("$nsq_layer/nsq" --guest $$ "$@") && eval "$nsq_line"
fi
[ $# -gt 0 ] || exit 1
shift
exec "$@"
