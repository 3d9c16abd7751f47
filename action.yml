name: wheelgrid
description: Sync catalogs of prebuilt GPU wheels, and build a site with one pip index for each PyTorch build.
branding: {icon: grid, color: blue}

inputs:
  catalog:
    description: A wheelgrid.toml or its folder, or a catalog file.
    default: catalogs
  out:
    description: The folder of the site.
    default: site
  site-url:
    description: Where the site will be served. Empty takes the config's.
    default: ""
  sync:
    description: Whether to read remote sources and wheels first.
    default: "true"
  budget:
    description: How much one run may download in whole wheels.
    default: 4GiB
  strict:
    description: Whether a warning of the build fails the run.
    default: "false"
  commit-lock:
    description: Whether to commit and push the lock when it has changed. Needs `contents` to be writable.
    default: "false"
  keepalive-days:
    description: With commit-lock, push an empty commit after this many days without any. 0 never does.
    default: "45"
  github-token:
    description: For reading GitHub releases.
    default: ${{ github.token }}
  hf-token:
    description: For Hugging Face's higher rate limits.
    default: ""

outputs:
  sync-failed:
    description: Is `true` when a source could not be read. The site is then built from the lock.
    value: ${{ steps.sync.outputs.failed }}

runs:
  using: composite
  steps:
    - name: Get wheelgrid
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
      env:
        REPOSITORY: ${{ github.action_repository }}
        REF: ${{ github.action_ref }}

    - name: Sync
      id: sync
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/sync.sh"
      env:
        SYNC: ${{ inputs.sync }}
        CATALOG: ${{ inputs.catalog }}
        BUDGET: ${{ inputs.budget }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
        HF_TOKEN: ${{ inputs.hf-token }}

    - name: Commit the lock
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/commit.sh"
      env:
        COMMIT: ${{ inputs.commit-lock }}
        CATALOG: ${{ inputs.catalog }}
        KEEPALIVE_DAYS: ${{ inputs.keepalive-days }}

    - name: Build
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/build.sh"
      env:
        CATALOG: ${{ inputs.catalog }}
        OUT: ${{ inputs.out }}
        SITE_URL: ${{ inputs.site-url }}
        STRICT: ${{ inputs.strict }}
