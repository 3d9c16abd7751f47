#!/usr/bin/env bash
# Puts wheelgrid on the PATH: the binary that an earlier run cached, the binary of the release that
# the Action was called by, or else a build of the Action's own source.
set -euo pipefail
# shellcheck source=action/sha256.sh
source "$GITHUB_ACTION_PATH/action/sha256.sh"

home=$RUNNER_TEMP/wheelgrid
mkdir -p "$home/bin" "$home/cache"
echo "$home/bin" >>"$GITHUB_PATH"
if [ "$RESTORED" = true ]; then
  exit 0
fi

cpu=$([ "$RUNNER_ARCH" = ARM64 ] && echo aarch64 || echo x86_64)
case $RUNNER_OS in
  Linux) asset=wheelgrid-$cpu-unknown-linux-gnu program=wheelgrid ;;
  macOS) asset=wheelgrid-$cpu-apple-darwin program=wheelgrid ;;
  *) asset=wheelgrid-$cpu-pc-windows-msvc.exe program=wheelgrid.exe ;;
esac

download() {
  curl --fail --silent --location --retry 3 --output "$home/$1" "$RELEASE_URL/$1"
}

if [ -z "$RELEASE_URL" ] || ! download SHA256SUMS || ! download "$asset"; then
  echo "There is no released binary for this version and runner, so wheelgrid is built from source."
  exec cargo install --locked --force --path "$GITHUB_ACTION_PATH" --root "$home" --target-dir "$home/target"
fi

expected=$(awk -v asset="$asset" '$2 == asset { print $1 }' "$home/SHA256SUMS")
found=$(sha256 <"$home/$asset")
if [ "$found" != "$expected" ]; then
  echo "::error::$asset does not have the hash that its release states"
  exit 1
fi
install "$home/$asset" "$home/bin/$program"
