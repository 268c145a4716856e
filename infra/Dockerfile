# Debian rather than Alpine: glibc is what Roomkeep is tested and measured on.
FROM node:24.24.0-bookworm-slim AS base
WORKDIR /opt/roomkeep
COPY .npmrc package.json package-lock.json ./

# --ignore-scripts in both installs: `prepare` would build before the source is here.
FROM base AS build
RUN npm ci --include=dev --ignore-scripts --no-audit --no-fund
COPY . .
RUN node scripts/build.js && rm -rf dist/apps/bench

FROM base AS dependencies
RUN npm ci --omit=dev --ignore-scripts --no-audit --no-fund \
  && find node_modules -type f \( -name '*.map' -o -name '*.d.ts' \) -delete \
  && find node_modules/sodium-native/prebuilds -mindepth 1 -maxdepth 1 ! -name "linux-$(node -p process.arch)" -exec rm -r {} + \
  && find node_modules/koffi/build/koffi -mindepth 1 -maxdepth 1 ! -name "linux_$(node -p process.arch)" -exec rm -r {} + \
  && rm -r node_modules/pixi.js/dist

FROM base
COPY --from=dependencies /opt/roomkeep/node_modules node_modules
COPY --from=build /opt/roomkeep/bin bin
COPY --from=build /opt/roomkeep/apps/cli/template apps/cli/template
COPY --from=build /opt/roomkeep/apps/games apps/games
COPY --from=build /opt/roomkeep/dist dist
# The checkout's modes come with its files, and under a strict umask only root could read them.
RUN find . -name node_modules -prune -o ! -perm -o=r -exec chmod a+rX {} + \
  && chmod a+x bin/roomkeep.js \
  && ln -s /opt/roomkeep/bin/roomkeep.js /usr/local/bin/roomkeep \
  && install -d -o node -g node -m 700 /data

ENV NODE_ENV=production ROOMKEEP_DATA_DIR=/data ROOMKEEP_URL_FILE=/tmp/roomkeep-url
# The image's `node`, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 8080
HEALTHCHECK --interval=5s --timeout=5s --start-period=60s \
  CMD ["node", "-e", "http.get(fs.readFileSync(process.env.ROOMKEEP_URL_FILE, 'utf8').trim() + '/readyz', (answer) => process.exit(answer.statusCode === 200 ? 0 : 1))"]
CMD ["roomkeep", "serve"]
