# Publishes the image and the binaries of a tag, once every test has passed. docs/install.md describes it.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    # .ci/run wants root on Debian, and buildah must be able to mount.
    container:
      image: node:26-bookworm
      options: --privileged
    steps:
      - uses: actions/checkout@v4
        with:
          # The upgrade tests install an earlier release from the history.
          fetch-depth: 0
          persist-credentials: false
      - name: Check that the tag names the program's version
        run: |
          version=$(node -p 'require("./deno.json").version')
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but deno.json has the version $version."
            exit 1
          fi
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - name: Run every gate
        run: |
          git config --global --add safe.directory "$PWD"
          .ci/run

  binary:
    # Each binary is compiled and polled on its own architecture, and that very file is published.
    strategy:
      matrix:
        include:
          - { architecture: amd64, runner: ubuntu-24.04 }
          - { architecture: arm64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - id: deno
        name: Take Deno's version from the Dockerfile
        run: sed -n 's/^ARG DENO_VERSION=/version=/p' Dockerfile >> "$GITHUB_OUTPUT"
      - uses: denoland/setup-deno@v2
        with:
          deno-version: ${{ steps.deno.outputs.version }}
      - name: Compile the binary and poll it
        run: |
          deno install --frozen
          COMPILE=1 deno test --no-check --allow-all tests/e2e/binaries_test.ts
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.architecture }}
          path: dist/selenium-grid-scaler-linux-${{ matrix.architecture }}
          if-no-files-found: error
      - if: matrix.architecture == 'amd64'
        uses: actions/upload-artifact@v4
        with:
          name: built-file
          path: dist/selenium-grid-scaler.js
          if-no-files-found: error

  image:
    needs: [test, binary]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Build and push the image
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          docker buildx create --use
          # An image's name must be in lower case, and a repository's need not be.
          docker buildx build --platform linux/amd64,linux/arm64 --push \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --tag "ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}" .

  release:
    needs: [image]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Publish the files
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum selenium-grid-scaler* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag \
            --notes "Image: \`ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}\`. CHANGELOG.md lists the changes." \
            selenium-grid-scaler* SHA256SUMS
