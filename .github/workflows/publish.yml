# Keeps the index up to date on GitHub Pages. In the repository's settings, set Pages to deploy from GitHub Actions.
name: Publish the index

on:
  schedule:
    - cron: "37 4 * * *"
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions: {}

concurrency:
  group: wheelgrid-${{ github.event.pull_request.number || 'pages' }}
  cancel-in-progress: false

jobs:
  check:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./
        with:
          budget: "0"
          strict: "true"

  build:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: write # to commit the lock
      pages: read # to learn the site's URL
    outputs:
      sync-failed: ${{ steps.wheelgrid.outputs.sync-failed }}
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.ref }} # with the lock that a run before this one has pushed
      - id: pages
        uses: actions/configure-pages@v5
      - id: wheelgrid
        uses: ./
        with:
          site-url: ${{ steps.pages.outputs.base_url }}
          commit-lock: "true"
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

  sources:
    needs: [build, deploy]
    if: needs.build.outputs.sync-failed == 'true'
    runs-on: ubuntu-latest
    steps:
      - run: |
          echo "::error::A source could not be read. The site was deployed from the lock."
          exit 1
