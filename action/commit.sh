#!/usr/bin/env bash
# Commits the lock when it has changed.
set -euo pipefail
[ "$COMMIT" = true ] || exit 0

lock=$(dirname -- "$CATALOG")/lock
[ ! -f "$CATALOG/wheelgrid.toml" ] || lock=$CATALOG/lock
export GIT_{AUTHOR,COMMITTER}_NAME="github-actions[bot]"
export GIT_{AUTHOR,COMMITTER}_EMAIL="41898282+github-actions[bot]@users.noreply.github.com"

[[ $KEEPALIVE_DAYS =~ ^[0-9]+$ ]] || { echo "::error::keepalive-days is not a number"; exit 1; }
idle_days=$((($(date +%s) - $(git log -1 --format=%ct)) / 86400))

if [ -n "$(git status --porcelain -- "$lock")" ]; then
  git add --all -- "$lock"
  git commit --quiet --message "Update the lock" -- "$lock"
elif [ "$KEEPALIVE_DAYS" -gt 0 ] && [ "$idle_days" -ge "$KEEPALIVE_DAYS" ]; then
  # GitHub stops the schedules of a public repository after 60 days without activity.
  git commit --quiet --allow-empty --only --message "Keep the schedule running"
else
  exit 0
fi
git push --quiet || { git pull --quiet --rebase --autostash && git push --quiet; }
