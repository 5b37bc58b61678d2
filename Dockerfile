ARG DENO_VERSION=2.9.11

# The built file is the same for amd64 and arm64, so it is built once, without emulation.
FROM --platform=$BUILDPLATFORM denoland/deno:debian-${DENO_VERSION} AS build
WORKDIR /build
COPY deno.json deno.lock ./
COPY proto proto
COPY scripts scripts
COPY src src
COPY workers workers
RUN deno task build

FROM denoland/deno:distroless-${DENO_VERSION}
COPY --from=build /build/dist/selenium-grid-scaler.js /build/dist/permissions.json /app/
# Deno wants a name for its cache, though it need not be able to write there.
ENV DENO_DIR=/deno-dir DENO_NO_UPDATE_CHECK=1
USER 65532:65532
EXPOSE 8080
# The build writes permissions.json from src/cli/permissions.ts.
ENTRYPOINT ["/bin/deno", "run", "--quiet", "--no-prompt", "--no-code-cache", "--v8-flags=--optimize-for-size,--initial-old-space-size=8,--no-concurrent-recompilation,--no-incremental-marking-task,--no-turbofan", "--config=/app/permissions.json", "-P", "/app/selenium-grid-scaler.js"]
