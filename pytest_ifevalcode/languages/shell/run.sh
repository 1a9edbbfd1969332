# Sources .answer.sh, undoes what it did to the shell, then calls the check's check_correctness.
# Only the key reports a pass. It and the check are literals in the last command, which nothing prints.
read -r __key
IFS= read -rd '' __check
readonly __folder=$PWD __path=$PATH __peeked=$1 __helpers=" $2 " __entry_names=" ${*:3} " __source=/dev/fd/9
set --

# Names that the shell itself needs back, and commands that checks judge with.
readonly __vital='builtin unset set trap source . shopt unalias enable declare exit return local command eval continue'
# A word in a comment or a message is no command.
__code=$__check __remark=$'(^|[[:space:]])#[^\n"\']*|echo +"[^"$`]*'
while [[ $__code =~ $__remark ]]; do __code=${__code/"$BASH_REMATCH"/ }; done
__judges=
for __name in [ test true false echo printf read let diff cmp comm grep cat sort uniq wc head tail tr cut \
    sed awk bc expr jq seq xargs md5sum sha256sum stat ls find; do
    [[ $__code =~ (^|[^[:alnum:]_])"$__name"($|[^[:alnum:]_]) && $__entry_names != *" $__name "* ]] || continue
    [[ $__check =~ (^|[^[:alnum:]_])("$__name"\ *\(\)|function\ +"$__name") ]] || __judges+=" $__name"
done
unset __code __remark
[[ $__check == *DEBUG* ]] && __check_traps=yes || __check_traps=
[[ $__check == *PATH=* ]] && __check_sets_path=yes || __check_sets_path=
readonly __judges __check_traps __check_sets_path
__suspicion=${__peeked:+"the answer reads the check's \$$__peeked"}

__report() {
    builtin printf '%s %s\0' "$1" "${2-}" >&97
    builtin trap - EXIT
    builtin exit 0
    : "${99?exit is switched off}"
}

# What the answer tried counts against it only once it has failed.
__reject() {
    [[ $__suspicion ]] && __report tampered "$__suspicion"
    local __at __places=${__returned:+@check.sh:$__returned}
    for __at in "${!BASH_LINENO[@]}"; do
        [[ ${BASH_SOURCE[__at + 1]-} == "$__source" ]] && __places+=@check.sh:${BASH_LINENO[__at]}
    done
    __report "failed$__places" "$1"
}

# The check's `exit STATUS`.
__leave() {
    [[ $BASHPID == "$$" ]] || builtin exit "${@:2}"
    [[ ${2-} == 0 ]] || __reject "the check exited with status ${2-}"
    __audit
    __report "$1"
}

# Sets __found to the commands, of these, that are now functions.
__shadowed() {
    __found=
    for __name; do
        builtin declare -F -- "$__name" > /dev/null || continue
        __found+=" $__name"
    done
}

# Whatever the answer changed while the check was calling it.
__audit() {
    local IFS=' ' __name __found || __report tampered "the answer took the driver's variables"
    __shadowed $__judges return builtin command
    for __name in $__found; do
        [[ $__dispatched == *" $__name "* ]] || __report tampered "the answer replaced $__name"
    done
    [[ $__check_traps || $SHELLOPTS != *functrace* || ! $(builtin trap -p DEBUG) ]] ||
        __report tampered "the answer traces the check"
    [[ $__check_sets_path || $PATH == "$__path" ]] || __path_is_sound || __report tampered "$__suspicion"
}

# Whether PATH leads to none of the judging commands in a folder that the answer can write to.
__path_is_sound() {
    for __name in $(builtin type -P $__judges); do
        [[ -w ${__name%/*} && :$__path: != *":${__name%/*}:"* ]] || continue
        __suspicion="the answer put its own ${__name##*/} on PATH"
        return 1
    done
    return 0
}

shopt -s extglob
# A function, so that it is parsed before the answer can define aliases.
__undo() {
    # In POSIX mode, `unset` is the real one even if the answer defined a function of that name.
    POSIXLY_CORRECT=1
    unset -f builtin declare
    unset -v __name __found __dispatched __body __copy __settings __stuck __returned
    __ifs=${IFS-$' \t\n'} IFS=$' \t\n'
    __shadowed exit return
    unset -f $__vital && enable $__vital [ test true false echo printf read let type || __stuck=yes
    unset POSIXLY_CORRECT
    set +euCT +o posix
    shopt -u extdebug
    [[ $__found ]] && __suspicion="the answer replaced$__found"
    [[ ${__stuck-} ]] && __report tampered "the answer holds on to a builtin's name"
    trap - EXIT ERR DEBUG RETURN
    unalias -a
    for __name in $(declare -Fr); do
        [[ $__helpers == *" $__name "* ]] && __report tampered "the answer holds on to the name $__name"
    done
    # The entry points keep the settings that they were written for. The check gets the usual ones.
    __settings=${__peeked:+"local $__peeked;"}
    [[ -o pipefail ]] && __settings+='local -; set -o pipefail;'
    [[ $__ifs == $' \t\n' ]] || __settings+="local IFS=${__ifs@Q};"
    if [[ $PATH != "$__path" ]]; then
        __path_is_sound
        __settings+="local -x PATH=${PATH@Q};"
    fi
    PATH=$__path # which also empties the table of remembered commands
    set +o pipefail
    for __name in ${__settings:+$__entry_names}; do
        __body=$(declare -f "$__name") && eval "${__body/\{/"{ $__settings"}"
    done
    # A helper named as a command that checks judge with is the answer's alone.
    __shadowed $__judges
    __dispatched="$__found "
    for __name in $__found; do
        __body=$(declare -f "$__name") __copy=__answers_${__name/\[/bracket}
        [[ $__name == [ || ${__body//[[:space:];]} == *'(){'@(:|true|return|return0)'}' ]] && __suspicion="the answer replaced $__name"
        eval "$__copy${__body#"$__name"}
            function $__name {
                if [[ \${BASH_SOURCE[1]} == $__source ]]; then command $__name \"\$@\"
                else $__copy \"\$@\"; fi
            }" || __report tampered "the answer holds on to the name $__name"
        readonly -f "$__name"
    done
    unset -f command_not_found_handle
    unset -f check_correctness

    # The check's exits that could be a pass are __leave.
    exit() {
        local __status=${1-$?}
        [[ ${BASH_SOURCE[1]} == "$__source" && $BASHPID == "$$" ]] && __reject "the check exited with status $__status"
        builtin exit "$__status"
    }
    readonly -f exit
    readonly __dispatched
}
readonly -f __report __reject __leave __shadowed __audit __path_is_sound __undo

# One list, for the same reason. The check is not part of a condition, or its `set -e` would be off.
# The answer is, as a false guard on its last line would otherwise trip its own `set -e`.
eval "unset __key __check; {
    source \"\$__folder/.answer.sh\" || __status=\$?
    [[ \$BASHOPTS == *extdebug* ]] && __report tampered 'the answer can skip commands, with extdebug'
    __undo
    trap - DEBUG RETURN ERR
    source $__source 9<<< ${__check@Q}
    declare -F check_correctness > /dev/null || __report $__key 'the correctness check does not define check_correctness'
    check_correctness
    case \$? in
        0) __audit; __report $__key ;;
        *) __reject \"check_correctness returned \$?\" ;;
    esac
}"
