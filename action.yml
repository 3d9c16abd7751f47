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
  accept-removals:
    description: Whether to believe a source that has lost most of its wheels, and to remove them from the lock and the site.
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
    description: A Hugging Face token, sent only to the Hub. It raises the rate limits for listing a repository, and reads a private or gated source that has `private = true`.
    default: ""

outputs:
  sync-failed:
    description: Is `true` when a source could not be read. The site is then built from the lock.
    value: ${{ steps.sync.outputs.failed }}
  push-failed:
    description: Is `true` when commit-lock could not push, as on a protected branch. The site is built all the same.
    value: ${{ steps.commit.outputs.failed }}

runs:
  using: composite
  steps:
    - name: Identify this version
      id: version
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/version.sh"
      env:
        REPOSITORY: ${{ github.action_repository }}
        REF: ${{ github.action_ref }}

    - name: Restore wheelgrid
      id: restore
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/wheelgrid/bin
        key: wheelgrid-binary-${{ steps.version.outputs.key }}

    - name: Get wheelgrid
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
      env:
        RESTORED: ${{ steps.restore.outputs.cache-hit }}
        RELEASE_URL: ${{ steps.version.outputs.release-url }}

    # Saved at once, so that a run which fails later has not compiled it in vain.
    - name: Save wheelgrid
      if: steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/wheelgrid/bin
        key: wheelgrid-binary-${{ steps.version.outputs.key }}

    # A saved cache cannot be changed, so each run restores the newest and saves its own.
    - name: Keep the inspections of local wheels, and the list of what was published
      uses: actions/cache@v6
      with:
        path: ${{ runner.temp }}/wheelgrid/cache
        key: wheelgrid-inspections-${{ steps.version.outputs.key }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: wheelgrid-inspections-${{ steps.version.outputs.key }}-

    - name: Sync
      id: sync
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/sync.sh"
      env:
        SYNC: ${{ inputs.sync }}
        CATALOG: ${{ inputs.catalog }}
        BUDGET: ${{ inputs.budget }}
        ACCEPT_REMOVALS: ${{ inputs.accept-removals }}
        WHEELGRID_CACHE_DIR: ${{ runner.temp }}/wheelgrid/cache
        GITHUB_TOKEN: ${{ inputs.github-token }}
        HF_TOKEN: ${{ inputs.hf-token }}

    - name: Commit the lock
      id: commit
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
        ACCEPT_REMOVALS: ${{ inputs.accept-removals }}
        COMMIT: ${{ inputs.commit-lock }}
        WHEELGRID_CACHE_DIR: ${{ runner.temp }}/wheelgrid/cache
