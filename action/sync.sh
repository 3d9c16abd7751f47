#!/usr/bin/env bash
# A source that is down must not stop the deploy, so a failure here only sets an output.
set -euo pipefail
# shellcheck source=action/summary.sh
source "$GITHUB_ACTION_PATH/action/summary.sh"

options=(--budget="$BUDGET")
[ "$ACCEPT_REMOVALS" != true ] || options+=(--accept-removals)

failed=false
if [ "$SYNC" = true ] && ! summarise "Added (+), changed (~) and removed (-)" wheelgrid sync "${options[@]}" -- "$CATALOG"; then
  failed=true
  printf '**%s**\n\n' "Not everything could be read. The site keeps what the lock had for it." >>"$GITHUB_STEP_SUMMARY"
fi
echo "failed=$failed" >>"$GITHUB_OUTPUT"
