TrafficPolicy:
  default/policy: { protected: { targets: [ { <changed>: "@0", matches: [ { <changed>: "@0", method: POST } ] } ] } }
