# The suites wait for dozens of proxies to stop.
proxyConfig:
  drain: { delaySeconds: 0, timeSeconds: 1 }
