# Keeps the index up to date on GitHub Pages. In the repository's settings, set Pages to deploy from GitHub Actions.
name: Publish the index

on:
  schedule:
    - cron: "37 4 * * *"
  push:
    branches: ["**"] # only the default branch is published, whatever its name
  pull_request:
  workflow_dispatch:
    inputs:
      accept-removals:
        description: Believe a source that has lost most of its wheels
        type: boolean
        default: false

permissions: {}

concurrency:
  group: wheelgrid-${{ github.ref }}
  cancel-in-progress: false

jobs:
  check:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          lfs: true
          persist-credentials: false
      - uses: ./
        with:
          budget: "0"
          strict: "true"

  build:
    # A schedule always runs on the default branch.
    if: github.event_name == 'schedule' || github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
    runs-on: ubuntu-latest
    permissions:
      contents: write # to commit the lock
      pages: read # to learn the site's URL
    outputs:
      sync-failed: ${{ steps.wheelgrid.outputs.sync-failed }}
      push-failed: ${{ steps.wheelgrid.outputs.push-failed }}
    steps:
      - uses: actions/checkout@v7
        with:
          lfs: true
          ref: ${{ github.ref }} # with the lock that a run before this one has pushed
      - id: pages
        uses: actions/configure-pages@v6
      - id: wheelgrid
        uses: ./
        with:
          site-url: ${{ steps.pages.outputs.base_url }}
          commit-lock: "true"
          accept-removals: ${{ inputs.accept-removals || false }}
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5

  # The site is deployed by now. This job fails so that you hear of what went wrong on the way.
  report:
    needs: [build, deploy]
    if: needs.build.outputs.sync-failed == 'true' || needs.build.outputs.push-failed == 'true'
    runs-on: ubuntu-latest
    steps:
      - if: needs.build.outputs.sync-failed == 'true'
        run: echo "::error::A source could not be read. The site was deployed from the lock."
      - if: needs.build.outputs.push-failed == 'true'
        run: echo "::error::The site was deployed, and the lock could not be pushed. Is the branch protected?"
      - run: exit 1
