gateways:
  - <changed>: default/main
    config:
      hostnames:
        ownership: Listed
        owners:
          - { hostnames: [ shop.test ], namespaces: { names: [ shop ] } }
          - { hostnames: [ blog.test ], namespaces: { names: [ blog ] } }
    layers:
      ofGateway:
        hostnames:
          ownership: Listed
          owners:
            - { hostnames: [ shop.test ], namespaces: { names: [ shop ] } }
            - { hostnames: [ blog.test ], namespaces: { names: [ blog ] } }
virtualHosts:
  - { <same>: [ "*", app.test ] }
  - gateway: default/main
    routeConfiguration: http-80
    origin: Gateway default/main http
    hostname: blog.test
    ruleMetrics: false
    rules:
      - origin: HTTPRoute blog/login 0
        match: { path: { type: prefix, value: /login } }
        action: { type: redirect, status: 302, hostname: example.com }
  - gateway: default/main
    routeConfiguration: http-80
    origin: Gateway default/main http
    hostname: shop.test
    ruleMetrics: false
    rules:
      - origin: HTTPRoute blog/posts 0
        match: { path: { type: prefix, value: /blog } }
        action: { type: redirect, status: 302, hostname: blog.test }
      - origin: HTTPRoute shop/web 0
        match: { path: { type: prefix, value: "" } }
        action: { type: redirect, status: 302, hostname: example.com }
