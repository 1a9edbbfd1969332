words=" $* "
[[ $words =~ ^\ ([-+][^ ]*\ )*(test|t)\  ]] || exec "$real" "$@"
[[ ! $words =~ \ --(no-run|list|format|message-format)[\ =] ]] || exec "$real" "$@"
enter "$@"
# With these, a test's name and its outcome would not stand on one line.
kept=()
for argument; do
    case $argument in -q | --quiet | --nocapture | --no-capture) ;; *) kept+=("$argument") ;; esac
done
unset RUST_TEST_NOCAPTURE
CARGO_TERM_QUIET=false "$real" "${kept[@]}" 2>&1 | tee "$out/cargo-$$"
