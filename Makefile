export PATH := $(CURDIR)/.tools/bin:$(PATH)

.PHONY: build run test check format golden generate clean

build: node_modules/.package-lock.json
	@node scripts/bundle.mjs

## Serves examples/quickstart, with a demo backend.
run: build
	@scripts/install-tool envoy
	@exec node examples/quickstart/demo.mjs

test: check build
	scripts/install-tool envoy kubernetes gateway-api
	scripts/in-namespace npx vitest run --project unit --project integration
	npx vitest run --project package

check: node_modules/.package-lock.json
	npx oxfmt --check
	npx oxlint --deny-warnings
	npx tsc

format: node_modules/.package-lock.json
	npx oxfmt

## Rewrites the expected output of the golden tests. Review the difference.
golden: node_modules/.package-lock.json
	npx vitest run --project unit --update test/golden

## Rebuilds api/. Needs Go.
generate: node_modules/.package-lock.json
	scripts/install-tool gateway-api
	npx tsx scripts/generate/gateway.ts .tools/gateway-api
	go -C scripts/generate/envoy run . > .tools/envoy.binpb
	npx buf generate --template scripts/generate/envoy/buf.gen.yaml

clean:
	rm -rf dist node_modules .tools

node_modules/.package-lock.json: package-lock.json
	scripts/install-tool node
	npm ci --ignore-scripts --no-audit --no-fund
