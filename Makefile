export PATH := $(CURDIR)/.tools/bin:$(PATH)

.PHONY: build run test soak bench bench-cluster bench-shapes check format golden screenshot generate image manifests cluster-up cluster-down conformance e2e e2e-ipv6 clean

build: node_modules/.package-lock.json
	@node scripts/bundle.mjs

## Serves examples/quickstart, with a demo backend.
run: build
	@scripts/install-tool envoy
	@exec node examples/quickstart/demo.mjs

test: check build
	scripts/install-tool envoy kubernetes gateway-api helm chromium prometheus lua oauth2-proxy minio valkey
	scripts/in-namespace npx vitest run --maxWorkers 2 --project unit --project integration
	npx vitest run --project package

## Runs test/soak, the long forms of the tests. ARGS goes to vitest.
soak: build
	scripts/install-tool envoy kubernetes gateway-api helm pebble lego external-dns
	scripts/in-namespace npx vitest run --project soak $(ARGS)

## Checks formatting, lint rules, the direction of imports, dead code, Lua and types.
check: node_modules/.package-lock.json
	scripts/install-tool selene
	npx oxfmt --check
	npx oxlint --deny-warnings
	npx tsx scripts/check-imports.ts
	npx knip --no-progress
	.tools/bin/selene --no-summary internal
	npx tsc
	npx tsc --project internal/web

format: node_modules/.package-lock.json
	npx oxfmt

## Rewrites the expected output of the golden tests. Review the difference.
golden: node_modules/.package-lock.json
	npx vitest run --project unit test/golden api/v1alpha1 --update

## Rewrites docs/dashboard.png.
screenshot: build
	scripts/install-tool envoy chromium
	SCREENSHOT=docs/dashboard.png scripts/in-namespace npx vitest run --project integration dashboard-picture

## Rebuilds api/. Needs Go.
generate: node_modules/.package-lock.json
	scripts/install-tool gateway-api
	npx tsx scripts/generate/gateway.ts .tools/gateway-api
	go -C scripts/generate/envoy run . > .tools/envoy.binpb
	npx buf generate --template scripts/generate/envoy/buf.gen.yaml

## Builds the container image. IMAGE names it, BASE is its base, and BUILDER is docker, podman or buildah.
image: build
	@deploy/build-image

## Rewrites deploy/install.yaml from the chart.
manifests:
	@scripts/install-tool helm
	rendered=$$(deploy/render) && printf '%s\n' "$$rendered" > deploy/install.yaml

## Starts the lab cluster if need be, and installs this checkout in it. CRDS=standard picks the other channel.
cluster-up: build
	@test/cluster/up

cluster-down:
	@test/cluster/cluster down

# A KUBECONFIG that is merely in the environment may be anyone's cluster, so only the command line names one.
NAMED_CLUSTER := $(findstring command line,$(origin KUBECONFIG) $(origin CONTEXT))

## Runs the upstream suite in the lab cluster, or in the one that KUBECONFIG= or CONTEXT= names. RUN picks tests.
conformance: node_modules/.package-lock.json $(if $(NAMED_CLUSTER),,cluster-up)
	@scripts/install-tool kubernetes conformance
	@test/conformance/run $(if $(NAMED_CLUSTER),named,lab) $(ARGS)

## Runs test/e2e in the lab cluster. ARGS goes to vitest. The upgrade test needs the git history.
e2e: cluster-up
	@test/cluster/load-release
	test/cluster/cluster exec npx vitest run --project e2e $(ARGS)

## Runs test/e2e/ipv6 in a cluster of its own, which has only IPv6 and ends with the tests.
e2e-ipv6: build
	@test/cluster/e2e-ipv6 $(ARGS)

bench: bench-shapes bench-cluster

## Measures what needs no cluster. ARGS goes to vitest.
bench-shapes: build
	scripts/install-tool envoy image-node kubernetes gateway-api valkey
	scripts/in-namespace npx vitest run --project bench $(or $(ARGS),shapes expensive data-path request-profile live-traffic policies chains sharding diff ingresses shared-limits)

## Measures the chart with one replica, in a new lab cluster. SIZES=100,1000 picks the numbers of routes.
bench-cluster: cluster-down cluster-up
	test/cluster/install-postern --set replicas=1,proxyConfig.replicas=1
	test/cluster/cluster exec npx vitest run --project bench cluster.bench $(ARGS)
	@test/cluster/cluster down

clean:
	rm -rf dist node_modules .tools

node_modules/.package-lock.json: package-lock.json
	scripts/install-tool node
	npm ci --ignore-scripts --no-audit --no-fund
