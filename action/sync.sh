#!/usr/bin/env bash
# A source that is down must not stop the deploy, so a failure here only sets an output.
set -euo pipefail
# shellcheck source=action/summary.sh
source "$GITHUB_ACTION_PATH/action/summary.sh"

failed=false
if [ "$SYNC" = true ] && ! summarise "Added (+), changed (~) and removed (-)" wheelgrid sync --budget="$BUDGET" -- "$CATALOG"; then
  failed=true
  echo "**Not everything could be read. The site keeps what the lock had for it.**" >>"$GITHUB_STEP_SUMMARY"
fi
echo "failed=$failed" >>"$GITHUB_OUTPUT"
