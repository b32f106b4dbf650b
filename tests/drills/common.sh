# Sourced by the drills: a scratch folder with an ext4 image to mount. Needs root.
set -euo pipefail
cd "$(dirname "$0")/../.."

# $DRILL names a `drill` that is already built.
build_drill() {
    if [ -z "${DRILL:-}" ]; then
        cargo build --quiet --release -p thymus-store --example drill
        DRILL=${CARGO_TARGET_DIR:-target}/release/examples/drill
    fi
}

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

# Copies the image under the mounted file system, ends $writer, and mounts the copy. The copy lacks all that
# was not synced, as a disk does after a power cut.
cut_power() {
    # A copy takes time and a power cut does not, so every thread stands still for it.
    kill -STOP "$writer"
    while grep -qs '^State:.[RSD]' /proc/"$writer"/task/*/status; do sleep 0.01; done
    cp --sparse=always "$image" "$scratch/copy"
    kill -KILL "$writer"
    wait "$writer" 2>/dev/null || true
    writer=
    # A git that the host started may still be ending.
    for _ in {1..600}; do umount "$disk" 2>/dev/null && break || sleep 0.1; done
    mv "$scratch/copy" "$image"
    mount_image
}

# Fills all but this many KiB with a file, `ballast`.
leave_free() {
    fallocate -l $(($(df --output=avail -k "$disk" | tail -n 1) - $1))K "$disk/ballast"
}

sleep_millis() {
    sleep "$(($1 / 1000)).$(printf %03d $(($1 % 1000)))"
}

check() {
    "$DRILL" check "$disk/data" "$1" "$(tail -n 1 "$scratch/acknowledged")"
}
