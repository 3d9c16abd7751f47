#!/usr/bin/env bash
# Commits the lock when it has changed. A refused push must not stop the deploy, so it only sets an output.
set -euo pipefail

finish() {
  echo "failed=$1" >>"$GITHUB_OUTPUT"
  exit 0
}

# Someone else may have pushed while this run was syncing.
catch_up() {
  if ! git pull --quiet --rebase --autostash; then
    # The site is built next, and must not be built from files with conflict marks.
    git rebase --abort 2>/dev/null || true
    return 1
  fi
}

[ "$COMMIT" = true ] || finish false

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
  finish false
fi

if git push --quiet || { catch_up && git push --quiet; }; then
  finish false
fi
advice="The lock could not be pushed, so the next run starts from the old one. Let this workflow push to the branch, or run wheelgrid sync and commit the lock yourself."
echo "::warning title=The lock was not pushed::$advice"
printf '**%s**\n\n' "$advice" >>"$GITHUB_STEP_SUMMARY"
finish true
