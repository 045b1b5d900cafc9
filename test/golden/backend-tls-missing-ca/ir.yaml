backends: [ { <changed>: default/app/80, tls: refused } ]
