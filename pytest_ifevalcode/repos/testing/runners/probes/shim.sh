# Read by each shim, which stands first on the PATH under its program's name.
out=${0%/bin/*}/out
program=${0##*/}
while read -r real; do
    [ "$real" -ef "$0" ] || break
done < <(type -ap "$program")

# A runner that a test starts is that test's own business.
enter() {
    [ -z "$IFEVALCODE_TESTS_RUNNING" ] || exec "$real" "$@"
    export IFEVALCODE_TESTS_RUNNING=1
    set -o pipefail
}
