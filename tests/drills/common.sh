# Sourced by the drills: a scratch folder with an ext4 image to mount, and the `drill` program. Needs root.
# $DRILL names a `drill` that is already built.
set -euo pipefail
cd "$(dirname "$0")/../.."
if [ -z "${DRILL:-}" ]; then
    cargo build --quiet --release -p thymus-store --example drill
    DRILL=${CARGO_TARGET_DIR:-target}/release/examples/drill
fi

scratch=$(mktemp -d)
image=$scratch/image
disk=$scratch/disk
writer=
mkdir "$disk"

clean_up() {
    if [ -n "$writer" ]; then kill -KILL "$writer" && wait "$writer" 2>/dev/null || true; fi
    if mountpoint -q "$disk"; then umount "$disk"; fi
    rm -rf "$scratch"
}
trap clean_up EXIT

# With so rare a journal commit, only what the store itself syncs reaches the image.
mount_image() {
    mount -o loop,commit=600 "$image" "$disk"
}

new_image() {
    if mountpoint -q "$disk"; then umount "$disk"; fi
    rm -f "$image"
    truncate -s "$1" "$image"
    mkfs.ext4 -q -m 0 -E lazy_itable_init=0 "$image"
    mount_image
    echo 0 >"$scratch/acknowledged"
}

check() {
    "$DRILL" check "$disk/data" "$1" "$(tail -n 1 "$scratch/acknowledged")"
}
