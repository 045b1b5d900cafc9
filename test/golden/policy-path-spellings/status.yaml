TrafficPolicy:
  default/policy:
    protected:
      targets: [ { <changed>: "@0", sectionName: admin, matches: [ { <changed>: "@0", path: { value: /admin } } ] } ]
