# A script that sets NODE_OPTIONS itself would otherwise drop the probe.
probe="--require \"${out%/out}/node_modules/boot.cjs\""
[[ $NODE_OPTIONS == *"$probe"* ]] || export NODE_OPTIONS="$NODE_OPTIONS $probe"
exec "$real" "$@"
