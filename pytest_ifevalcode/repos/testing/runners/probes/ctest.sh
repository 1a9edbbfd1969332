[[ ! " $* " =~ \ (-N|-S|--show-only|--version|--help|--build-and-test|--output-junit) ]] ||
    exec "$real" "$@"
[[ $("$real" --help) == *--output-junit* ]] || exec "$real" "$@"
enter "$@"
exec "$real" --output-junit "$out/ctest-$$" "$@"
