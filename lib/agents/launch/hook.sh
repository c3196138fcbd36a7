# hook.sh CURL_CONFIG [CURL_FLAG...] posts its input to nsq, and prints the reply.
# A post that a change of host cuts off goes again. Its id and its attempt tell the next host that it is the same.
nsq_body=$(command -p cat)
nsq_attempt=0
# A dialog can stay open through many changes of host.
while [ $nsq_attempt -lt 1000 ]; do
  printf %s "$nsq_body" | curl -q -H "Nsq-Hook: $$ $nsq_attempt" -K "$@"
  # No reply, a failure to send, and a failure to receive.
  case $? in 52 | 55 | 56) nsq_attempt=$((nsq_attempt + 1)) ;; *) exit ;; esac
done
