# shellcheck shell=bash

# Runs a command, and adds what it prints to the job summary under a heading. Keeps its exit code.
summarise() {
  local heading=$1 output code=0
  shift
  output=$("$@") || code=$?
  echo "$output"
  # Indented, so that nothing in it is read as Markdown.
  printf '### %s\n\n    %s\n\n' "$heading" "${output//$'\n'/$'\n'    }" >>"$GITHUB_STEP_SUMMARY"
  return "$code"
}
