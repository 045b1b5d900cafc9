gateways:
  - <changed>: default/main
    config: { metrics: { perRoute: true } }
    layers: { ofClass: { metrics: { perRoute: true } } }
virtualHosts: [ { <changed>: "*", ruleMetrics: true }, { <changed>: app.test, ruleMetrics: true } ]
