// Makes a valid value as large as its schema allows, in a seeded choice of its lists, maps and texts.
import { isIP } from "node:net";
import { matches } from "../../../internal/provider/files/admission/formats.ts";
import { type Fields, isFields } from "../../../internal/provider/files/admission/schema.ts";
import type { Random } from "./random.ts";
import { brokenRules, type Keywords } from "./values.ts";

/** For what has no maximum in its schema. An EndpointSlice may have this many endpoints. */
const UNBOUNDED = { items: 1000, characters: 1_000_000 };
/** The fields that tell one item of a list from the others. */
const IDENTIFYING = ["name", "hostname", "value", "path", "addresses", "key"];
/** A longer text in these would refer to nothing, and what is refused for that costs little. */
const REFERENCE = /(Refs?|targetRef)(\[])?\.\w+$|(gatewayClassName|controllerName|protocol|podIP|addresses\[])$/;

export const sizeOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

export class Enlarger {
  /** By path, whether it grows. All the items of a list agree on that. */
  readonly #choices = new Map<string, boolean>();

  constructor(private readonly random: Random) {}

  /** The result has at most `room` more bytes. */
  enlarge(schema: Keywords, value: unknown, path: string, room: number): unknown {
    if (schema.enum || room <= 0) return value;
    if (typeof value === "string") return this.#grows(path, 0.3) ? longer(schema, value, path, room) : value;
    if (Array.isArray(value)) return this.#list(schema, value, path, room);
    return isFields(value) ? this.#fields(schema, value, path, room) : value;
  }

  #grows(path: string, probability: number): boolean {
    if (!this.#choices.has(path)) this.#choices.set(path, this.random.chance(probability));
    return this.#choices.get(path)!;
  }

  #fields(schema: Keywords, value: Fields, path: string, room: number): Fields {
    const { properties, additionalProperties, maxProperties = UNBOUNDED.items } = schema;
    let result = value;
    let left = room;
    for (const [name, field] of Object.entries(value)) {
      const inner = properties?.[name] ?? additionalProperties;
      if (!inner) continue;
      const larger = this.enlarge(inner, field, `${path}.${name}`, left);
      if (larger === field || brokenRules(schema, { ...result, [name]: larger }).length > 0) continue;
      result = { ...result, [name]: larger };
      left -= sizeOf(larger) - sizeOf(field);
    }
    const [example] = Object.values(value);
    if (!additionalProperties || example === undefined || !this.#grows(path, 0.7)) return result;
    const count = Math.min(maxProperties - Object.keys(value).length, Math.floor(left / (sizeOf(example) + 12)));
    const more = Array.from({ length: count }, (_, index) => [`key${index}`, example]);
    return { ...result, ...Object.fromEntries(more) };
  }

  #list(schema: Keywords, value: readonly unknown[], path: string, room: number): unknown {
    const { items = {}, maxItems = UNBOUNDED.items } = schema;
    if (value.length === 0) return value;
    const most = this.#grows(path, 0.8) ? maxItems : value.length;
    // Now and then one item takes the room of all, since the rules may not allow as many as the schema does.
    const share = room / this.random.pick([most, most, Math.ceil(most / 8)]) / value.length;
    const larger = value.map((item) => this.enlarge(items, item, `${path}[]`, share));
    const first = brokenRules(schema, larger).length === 0 ? larger : value;

    const left = room - (sizeOf(first) - sizeOf(value));
    const each = Math.max(...first.map(sizeOf)) + 60;
    for (let count = Math.min(most - first.length, Math.floor(left / each)); count > 0; count >>= 1) {
      const more = Array.from({ length: count }, (_, index) =>
        another(items, first[index % first.length], path, index),
      );
      const list = [...first, ...more];
      if (isUnique(schema, list) && brokenRules(items, more[0]).length + brokenRules(schema, list).length === 0)
        return list;
    }
    return first;
  }
}

function fits(schema: Keywords, text: string): boolean {
  const { pattern, maxLength = Infinity } = schema;
  return [...text].length <= maxLength && (!pattern || matches(text, pattern)) && !brokenRules(schema, text).length;
}

/** Text is repeated whole where it can be, so that a bundle of certificates or a list of users stays one. */
function longer(schema: Keywords, text: string, path: string, room: number): string {
  if (!text || REFERENCE.test(path) || (schema.format && schema.format !== "byte")) return text;
  const length = Math.min(schema.maxLength ?? UNBOUNDED.characters, (room * text.length) / sizeOf(text));
  const count = Math.floor(length / (text.length + 2));
  if (count < 2) return text;
  if (schema.format === "byte") return btoa(`${atob(text)}\n`.repeat(count));
  const candidates = [text.repeat(count), `${text}.`.repeat(count - 1) + text, text.padEnd(length, "a")];
  return candidates.find((each) => fits(schema, each)) ?? text;
}

/** Like `item`, but different from it where its schema allows. A reference keeps its target, unless its list forbids that. */
function another(schema: Keywords, item: unknown, path: string, index: number): unknown {
  if (typeof item === "number") return Math.min((schema.minimum ?? 1) + index, schema.maximum ?? Infinity);
  if (Array.isArray(item)) return item.map((each) => another(schema.items ?? {}, each, path, index));
  if (typeof item === "string") {
    if (isIP(item)) return isIP(item) === 4 ? `198.18.${index >> 8}.${index & 255}` : `2001:db8::${index}`;
    const start = /^(\*\.|\/|https?:\/\/)?/.exec(item)![0];
    const rest = item.slice(start.length);
    const candidates = [`${start}n${index}${rest}`, `${start}n${index}${rest.slice(5)}`, `${start}n${index}`];
    return candidates.find((each) => !schema.enum && !schema.format && fits(schema, each)) ?? item;
  }
  if (!isFields(item) || /(backend|ertificate)Refs$/.test(path)) return item;
  // A listener without a hostname, like a Service's port, differs by its number.
  const names = [...IDENTIFYING, ...("protocol" in item && !("hostname" in item) ? ["port"] : [])];
  const changed = names
    .filter((name) => name in item)
    .map((name) => [name, another(schema.properties?.[name] ?? {}, item[name], path, index)]);
  return { ...item, ...Object.fromEntries(changed) };
}

function isUnique(schema: Keywords, list: readonly unknown[]): boolean {
  if ((schema["x-kubernetes-list-type"] ?? "atomic") === "atomic") return true;
  const keys = schema["x-kubernetes-list-map-keys"];
  return (
    new Set(list.map((item) => JSON.stringify(keys?.map((key) => (item as Fields)[key]) ?? item))).size === list.length
  );
}
