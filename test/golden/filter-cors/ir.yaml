virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        cors:
          origins: [ https://shop.test, https://*.shop.test ]
          methods: [ GET, PUT ]
          headers: [ X-Token ]
          exposeHeaders: [ X-Total ]
          credentials: true
          maxAgeSeconds: 600
