backends:
  - { <same>: [ default/app/80 ] }
  - { <changed>: udp-53:default:main, target: { members: [ { <removed>: [ "@0" ] } ] } }
endpoints: [ { <same>: [ default/app/80 ] }, { <changed>: udp-53:default:main, addresses: [ { <removed>: [ "@0" ] } ] } ]
