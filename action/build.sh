#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=action/summary.sh
source "$GITHUB_ACTION_PATH/action/summary.sh"

options=(--out="$OUT")
[ -z "$SITE_URL" ] || options+=(--site-url="$SITE_URL")
[ "$STRICT" != true ] || options+=(--strict)
[ "$ACCEPT_REMOVALS" != true ] || options+=(--accept-removals)

# A runner starts without the old site, against which `build` notices that a source has gone.
# So the run that publishes keeps the site's lists of wheels for the next one.
last_site="$WHEELGRID_CACHE_DIR/last-site-$(printf '%s\n' "$CATALOG" "$OUT" | git hash-object --stdin)"
if [ "$COMMIT" = true ] && [ -f "$last_site" ] && [ ! -e "$OUT" ]; then
  mkdir -p -- "$OUT"
  (cd -- "$OUT" && tar -xf -) <"$last_site"
fi

summarise "Published and withheld" wheelgrid build "${options[@]}" -- "$CATALOG"

if [ "$COMMIT" = true ]; then
  shopt -s nullglob
  mkdir -p "$WHEELGRID_CACHE_DIR"
  (cd -- "$OUT" && tar -cf - wheelgrid.json wheelgrid-files.txt libraries/*/builds.json) >"$last_site"
fi
