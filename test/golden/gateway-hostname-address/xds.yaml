- { <same>: [ default/main ] }
- <like>: default/main
  name: default/named-address
  listeners: <removed>
  routes: <removed>
  clusters: <removed>
  endpoints: <removed>
