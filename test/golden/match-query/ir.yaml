virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        match:
          queryParams: [ { name: tier, type: exact, value: gold }, { name: version, type: regex, value: "v[12]" } ]
