# shellcheck shell=bash

# Prints the SHA-256 of its input. macOS has shasum in place of sha256sum.
sha256() {
  { sha256sum || shasum -a 256; } 2>/dev/null | cut -c 1-64
}
