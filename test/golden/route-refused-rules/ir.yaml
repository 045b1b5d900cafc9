virtualHosts:
  - <changed>: "*"
    rules:
      - origin: HTTPRoute default/partly 3
        match: { path: { type: prefix, value: /rewrite } }
        action: { type: respond, status: 500 }
      - origin: HTTPRoute default/partly 0
        match: { path: { type: prefix, value: /fine } }
        action: { type: respond, status: 500 }
      - origin: HTTPRoute default/partly 1
        match: { path: { type: prefix, value: /kept } }
        action: { type: respond, status: 500 }
      - origin: HTTPRoute default/partly 2
        match: { path: { type: prefix, value: /host } }
        action: { type: respond, status: 500 }
      - origin: HTTPRoute default/wholly 0
        match: { path: { type: prefix, value: "" } }
        action: { type: respond, status: 500 }
  - { <same>: [ app.test ] }
