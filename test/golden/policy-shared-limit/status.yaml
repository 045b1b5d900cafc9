TrafficPolicy:
  default/policy:
    protected: { targets: [ { <changed>: "@0", backends: [ Service default/app, Service postern-system/postern-limits ] } ] }
