# Build it with `make image`, which first leaves the bundle in dist/.
# BASE is any image with Node 24.6 or later, on its PATH or in /nodejs/bin.
ARG BASE=gcr.io/distroless/nodejs24-debian13:nonroot
FROM ${BASE}

LABEL org.opencontainers.image.title=postern org.opencontainers.image.licenses=Apache-2.0
ENV PATH=/nodejs/bin:${PATH} NODE_ENV=production
# By default V8 sizes its young heap for the machine, at up to 192 MiB, and lets the rest of the heap have only half of
# the container's memory limit. glibc keeps an arena for each thread.
ENV NODE_OPTIONS="--max-semi-space-size=4 --max-old-space-size-percentage=75"
ENV MALLOC_ARENA_MAX=2

# package.json marks the .js files as ES modules. Any user can read them, whatever the builder's umask,
# since OpenShift chooses the user. That user could not enter the base's working directory.
WORKDIR /app
COPY --chmod=755 package.json LICENSE /app/
COPY --chmod=755 dist /app/dist

# By number, so that the kubelet can check runAsNonRoot.
USER 65532:65532
EXPOSE 18000 19001 19002
ENTRYPOINT ["node", "/app/dist/postern.js"]
CMD ["--help"]
