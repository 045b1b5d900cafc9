virtualHosts:
  - { <same>: [ "*" ] }
  - <changed>: app.test
    rules:
      - <changed>: HTTPRoute default/web 0
        action: { budgeted: true }
        session: { type: cookie, name: session, path: / }
backends:
  - <changed>: default/app/80/retried
    retryBudget: { percent: 30, intervalMs: 10000, minConcurrent: 5 }
    session: { type: cookie, name: session, path: / }
