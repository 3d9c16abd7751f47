#!/usr/bin/env bash
# Says where this version's release would be, and gives the caches a key that changes with its source.
set -euo pipefail
# shellcheck source=action/sha256.sh
source "$GITHUB_ACTION_PATH/action/sha256.sh"

# A workflow that calls the Action by a local path gives it no repository.
if [ -n "$REPOSITORY" ]; then
  echo "release-url=$GITHUB_SERVER_URL/$REPOSITORY/releases/download/$REF" >>"$GITHUB_OUTPUT"
fi

# The ref would not do as a key, since a branch or a tag such as v1 moves.
cd "$GITHUB_ACTION_PATH"
source_hash=$(find Cargo.toml Cargo.lock build.rs src templates -type f -print0 | LC_ALL=C sort -z | xargs -0 cat | sha256)
# A binary that was built on one runner image may not run on an older one.
echo "key=${ImageOS:-$RUNNER_OS}-$RUNNER_ARCH-$source_hash" >>"$GITHUB_OUTPUT"
