- <changed>: default/main
  routes:
    - <changed>: http-80/routes
      virtual_hosts:
        - { <same>: [ "*", app_test ] }
        - name: blog_test
          domains: [ blog.test, blog.test. ]
          routes:
            - match:
                headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ]
                path_separated_prefix: /login
              redirect: { host_redirect: example.com, response_code: FOUND }
              name: HTTPRoute/blog/login/0
          request_body_buffer_limit: "1048576"
        - name: shop_test
          domains: [ shop.test, shop.test. ]
          routes:
            - match:
                headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ]
                path_separated_prefix: /blog
              redirect: { host_redirect: blog.test, response_code: FOUND }
              name: HTTPRoute/blog/posts/0
            - match: { prefix: /, headers: [ { name: :authority, invert_match: true, string_match: { contains: "@" } } ] }
              redirect: { host_redirect: example.com, response_code: FOUND }
              name: HTTPRoute/shop/web/0
          request_body_buffer_limit: "1048576"
