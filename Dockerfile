# docs/cluster.md says how to run this image. DuckDB and fs-native-extensions need glibc, so the base is Debian.
FROM node:22-bookworm-slim AS build
WORKDIR /build
COPY . .
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
COPY --from=build /build/package.json /opt/skein/package.json
COPY --from=build /build/node_modules /opt/skein/node_modules
COPY --from=build /build/bin /opt/skein/bin
COPY --from=build /build/dist /opt/skein/dist
RUN ln -s /opt/skein/bin/skein.cjs /usr/local/bin/skein && install -d -o 1000 -g 1000 /var/lib/skein
USER 1000:1000
WORKDIR /var/lib/skein
EXPOSE 8443 5432
ENTRYPOINT ["node", "/opt/skein/bin/skein.cjs"]
CMD ["--help"]
