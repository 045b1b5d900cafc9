checkpoints: [ { <changed>: policy:default:policy+ip, exemptPaths: [ /healthz ] } ]
