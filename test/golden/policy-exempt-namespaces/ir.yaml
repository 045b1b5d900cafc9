virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        policies: [ default/policy, default/skip ]
        checks: []
        lifted: [ policy:default:policy+ip ]
