Gateway: { default/main: { listeners: [ { <same>: [ http ] }, { <like>: http, name: app, attachedRoutes: 0 } ] } }
HTTPRoute: { default/web: { parents: [ { <changed>: "@0", parentRef: { sectionName: http } } ] } }
