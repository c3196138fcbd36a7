# fish reads this after the user's own configuration.
set -g _nsq_layer $NSQ_SHELL_LAYER
set -g _nsq_resumes $NSQ_RESUME_GUEST
set -g _nsq_kinds (string split ' ' $NSQ_GUEST_KINDS)
set -eg NSQ_SHELL_LAYER NSQ_RESUME_GUEST NSQ_GUEST_KINDS

# Puts nsq's starter first on PATH for each agent CLI that is installed, whatever came first before.
function _nsq_put_starters_first --on-event fish_preexec
    set -gx PATH (string match -v '*/nsq-guests/*' -- $PATH)
    for kind in $_nsq_kinds
        command -q $kind; and set -gxp PATH $_nsq_layer/nsq-guests/$kind
    end
end

# An alias that names a CLI by its path would go round PATH.
function _nsq_lead_aliases_to_starter
    for line in (alias | string match -r '.*/(?:'(string join '|' $_nsq_kinds)')\b.*')
        echo $line | read -lat words
        for kind in $_nsq_kinds
            # Variables for the CLI may come first, with or without env.
            set -l parts (string match -r '^((?:(?:env|\S+=\S*) )*)(\S*/'$kind'["\']?(?: .*)?)$' -- $words[3])
            and alias $words[2] "$parts[2]"(string escape -- $_nsq_layer/guest)" $kind $parts[3]"
        end
    end
end
_nsq_lead_aliases_to_starter

# Here and not at the prompt, since fish never gives the terminal to a program that an event handler starts.
if set -q _nsq_resumes[1]
    # Tools such as direnv set their variables on this event.
    emit fish_prompt
    status job-control full
    $_nsq_layer/guest
    status job-control interactive
end
