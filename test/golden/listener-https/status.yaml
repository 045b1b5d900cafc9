Gateway: { default/main: { listeners: [ { <same>: [ http ] }, { <like>: http, name: https } ] } }
