- <changed>: default/main
  endpoints:
    - { <same>: [ default/app/80 ] }
    - { <changed>: udp-53:default:main, endpoints: [ { <changed>: "@0", lb_endpoints: <removed> } ] }
