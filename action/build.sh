#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=action/summary.sh
source "$GITHUB_ACTION_PATH/action/summary.sh"

options=(--out="$OUT")
[ -z "$SITE_URL" ] || options+=(--site-url="$SITE_URL")
[ "$STRICT" != true ] || options+=(--strict)
summarise "Published and withheld" wheelgrid build "${options[@]}" -- "$CATALOG"
