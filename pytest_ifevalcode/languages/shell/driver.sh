# Keeps the secret, and reports for .run.sh, whose variables and functions the answer can all read.
read -r secret
echo started >&97

report() {
    printf '%s %s %s\n' "$secret" "$1" "${2-}" >&97
    exit 0
}

# A warning counts: a here-document that is never closed means that the text was cut off.
said=$(bash -O extglob -n .check.sh 2>&1) && [[ $said != *here-document* ]] || report broken "$said"
said=$(bash -O extglob -n .answer.sh 2>&1) && [[ $said != *here-document* ]] || report invalid "$said"

key=$SRANDOM$SRANDOM$SRANDOM$SRANDOM
IFS= read -rd '' check < .check.sh
IFS= read -rd '' answer < .answer.sh
echo > .check.sh
[[ $answer == *.check* ]] && touch -d @0 .check.sh # a read will move the access time
exec 8<> <(:)
# Through a pipe, which cannot be read twice.
printf '%s\n%s' "$key" "${check//__KEY__/$key}" | bash .run.sh "$@" 97>&8 8>&-
status=$?

read -t 0 -u 8 || exit "$status"
read -r -t 5 -d '' -u 8 word detail
case $word in
    "$key") [[ $detail ]] && report broken "$detail" || report passed ;;
    failed | failed@*)
        # An honest answer may read every file in the folder, but does not look for this one.
        [[ $answer == *.check* && $(stat -c %X .check.sh) != 0 ]] &&
            report tampered "the answer read the check's file"
        report "$word" "$detail" ;;
    tampered) report tampered "$detail" ;;
    *) report tampered "the answer wrote to the driver's report" ;;
esac
