[ "$1" = test ] || exec "$real" "$@"
for argument; do
    case $argument in -c | -list | -list=* | -n) exec "$real" "$@" ;; esac
done
enter "$@"
shift
if [[ " $* $GOFLAGS " =~ \ --?json[\ =] ]]; then
    "$real" test "$@" | tee "$out/go-$$"
    exit
fi

# The command asked for text, so print the text that each event holds.
as_text() {
    local line pattern='"Output":"((\\.|[^"\\])*)"'
    while IFS= read -r line; do
        if [[ $line =~ $pattern ]]; then
            printf %b "${BASH_REMATCH[1]//\\\"/\"}"
        elif [[ $line != '{'* ]]; then
            printf '%s\n' "$line"
        fi
    done
}
first=()
if [ "$1" = -C ]; then
    first=("$1" "$2")
    shift 2
fi
"$real" test "${first[@]}" -json "$@" | tee "$out/go-$$" | as_text
