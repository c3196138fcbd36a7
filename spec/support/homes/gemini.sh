#!/bin/sh
# Starts the pinned Gemini CLI as an ordinary user. It takes some settings only from files of root's, so a spec that ran
# it as root could pass where every user fails. In the user namespace, root's files are this user's own.
[ "$(id -u)" -ne 0 ] || exec unshare --user --map-user=65534 --map-group=65534 "$0" "$@"
exec node "$HOME/bin/gemini.js" "$@"
