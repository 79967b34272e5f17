name: Image
on:
  release:
    types: [released]
permissions: {}
jobs:
  image:
    strategy:
      matrix:
        include:
          - { architecture: amd64, runner: ubuntu-24.04 }
          - { architecture: arm64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Build, try and push the image for one architecture
        env:
          TAG: ${{ github.event.release.tag_name }}-${{ matrix.architecture }}
          TOKEN: ${{ github.token }}
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}:$TAG"
          docker build --tag "$image" --build-arg PRECOMPILE=true \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
          docker run --rm "$image" --help
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          docker push "$image"
  tags:
    needs: image
    runs-on: ubuntu-latest
    permissions:
      packages: write
    steps:
      - name: Publish both under the release's tag and its major version
        env:
          TAG: ${{ github.event.release.tag_name }}
          TOKEN: ${{ github.token }}
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          docker buildx imagetools create --tag "$image:$TAG" --tag "$image:${TAG%%.*}" \
            "$image:$TAG-amd64" "$image:$TAG-arm64"
