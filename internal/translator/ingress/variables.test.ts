import { expect, test } from "vitest";
import { headerWith, toTemplate } from "./variables.ts";

const known = new Map([["location_path", "/a{1}$host"]]);

test.each([
  ["$scheme://$host$request_uri", "{Scheme}://{Hostname}{URI}"],
  ["${host}name $Remote_Addr", "{Hostname}name {ClientAddress}"],
  ["/new$uri$is_args$args", "/new{URI}"],
  ["$http_x_user_id", "{Header:x-user-id}"],
  ["$http_host", "{Host}"],
  // Neither the text nor a known value can make a placeholder.
  ["{Host} 100% $", "{{Host} 100% $"],
  ["$location_path", "/a{{1}$host"],
])("%s is the template %s", (text, template) => expect(toTemplate(text, "envoy", known)).toEqual({ template }));

test.each(["$hostname", "$1", "${cookie_a}", "$constructor", "$http_", "$http_x_postern_user"])(
  "%s is unknown",
  (unknown) => expect(toTemplate(`$host/${unknown}/$other`, "envoy")).toEqual({ unknown }),
);

test("a variable is unknown where its value is out of reach", () => {
  expect(toTemplate("$escaped_request_uri $server_port", "envoy")).toEqual({ unknown: "$escaped_request_uri" });
  expect(toTemplate("$escaped_request_uri $server_port", "script")).toEqual({ unknown: "$server_port" });
});

test("a header has a plain value unless its template has a placeholder", () => {
  expect(headerWith("a", '{{"b": 1}')).toEqual({ name: "a", value: '{"b": 1}' });
  expect(headerWith("a", "{{{Host}")).toEqual({ name: "a", template: "{{{Host}" });
});
