// An awkward value for any structural schema, which its CEL rules admit too.
import { matches } from "../../../internal/provider/files/admission/formats.ts";
import { evaluate, toCel } from "../../../internal/provider/files/admission/rules.ts";
import {
  applyDefaults,
  type Fields,
  isFields,
  type ValidationRule,
  type Schema,
} from "../../../internal/provider/files/admission/schema.ts";
import type { Random } from "./random.ts";
import { type Limits, text } from "./text.ts";

/**
 * Steers the values whose path matches, as in "HTTPRoute.spec.rules[].name". For an object it fixes only the fields that it
 * gives, and leaves out those that it gives as undefined. Where it returns undefined, the schema alone decides.
 */
export type Hint = readonly [path: RegExp, suggest: (random: Random, limits: Limits) => unknown];

export interface Keywords extends Schema, Limits {
  readonly type?: string | readonly string[];
  readonly enum?: readonly unknown[];
  readonly anyOf?: readonly Schema[];
  readonly required?: readonly string[];
  readonly format?: string;
  readonly minimum?: number;
  readonly maximum?: number;
  readonly minItems?: number;
  readonly maxItems?: number;
  readonly minProperties?: number;
  readonly maxProperties?: number;
  readonly maxProperties?: number;
}

const NUMBERS = [-1, 0, 1, 2, 80, 100, 503, 65_535, 65_536, 2 ** 31 - 1, 2 ** 32, Number.MAX_SAFE_INTEGER];
const KEYS = ["a", "constructor", "toString", "a.b/c_d", "k".repeat(63)];
const REPAIRS = 200;

export function brokenRules(schema: Schema, value: unknown): ValidationRule[] {
  const rules = (schema["x-kubernetes-validations"] ?? []).filter(({ rule }) => !rule.includes("oldSelf"));
  const self = rules.length > 0 ? toCel(value) : null;
  return rules.filter(({ rule }) => evaluate(rule, self) !== true);
}

export class Values {
  /** How likely an optional field is. The items of a long list have few, or objects would outgrow etcd. */
  #density = 0.5;

  constructor(
    private readonly random: Random,
    private readonly hints: readonly Hint[],
  ) {}

  /** Undefined if none was found. */
  of(schema: Keywords, path: string): unknown {
    for (let tries = 0; tries < 30; tries++) {
      const value = this.#candidate(schema, path);
      if (value !== undefined && (schema.properties || brokenRules(schema, value).length === 0)) return value;
    }
    return undefined;
  }

  #candidate(schema: Keywords, path: string): unknown {
    const { random } = this;
    const hinted = this.hints.find(([where]) => where.test(path))?.[1](random, schema);
    if (schema.properties) return this.#object(schema, path, isFields(hinted) ? hinted : {});
    if (typeof hinted === "string" && schema.pattern && !matches(hinted, schema.pattern)) return undefined;
    if (hinted !== undefined) {
      const holder = { hinted: structuredClone(hinted) };
      applyDefaults({ properties: { hinted: schema } }, holder);
      return holder.hinted;
    }
    if (schema.enum) return random.pick(schema.enum);
    switch (random.pick([schema.type ?? schema.anyOf?.map(({ type }) => type)].flat())) {
      case "string":
        return text(random, schema);
      case "boolean":
        return random.chance(0.5);
      case "integer":
      case "number": {
        const { minimum = -1, maximum = schema.format === "int32" ? 2 ** 31 - 1 : Number.MAX_SAFE_INTEGER } = schema;
        return random.pick([minimum, maximum, ...NUMBERS.filter((each) => each > minimum && each < maximum)]);
      }
      case "array":
        return this.#list(schema, path);
      case "object":
        return Object.fromEntries(
          random.some(2, () => [
            random.pick(KEYS),
            this.of(schema.additionalProperties ?? { type: "string" }, `${path}.*`),
          ]),
        );
      default:
        return undefined;
    }
  }

  #list(schema: Keywords, path: string): unknown[] | undefined {
    const { minItems = 0, maxItems = 64, items = {} } = schema;
    const density = this.#density;
    const isLong = density === 0.5 && this.random.chance(0.01);
    const length = isLong
      ? maxItems
      : Math.min(maxItems, Math.max(minItems, this.random.pick([0, 1, 1, 1, 1, 2, 2, 3])));
    if (isLong) this.#density = 0.1;
    let list = Array.from({ length }, () => this.of(items, `${path}[]`)).filter((item) => item !== undefined);
    this.#density = density;

    if ((schema["x-kubernetes-list-type"] ?? "atomic") !== "atomic") {
      const identity = (item: unknown) =>
        schema["x-kubernetes-list-map-keys"]?.map((key) => (item as Fields)[key]) ?? item;
      list = [...new Map(list.map((item) => [JSON.stringify(identity(item)), item])).values()];
    }
    while (list.length > 1 && brokenRules(schema, list).length > 0) list = list.slice(0, Math.ceil(list.length / 2));
    return list.length >= minItems ? list : undefined;
  }

  #object(schema: Keywords, path: string, hinted: Fields): Fields | undefined {
    const { properties = {}, required = [], minProperties = 0 } = schema;
    const fixed = { ...this.#union(schema, path), ...hinted };
    const names = Object.keys(properties);
    const free = names.filter((name) => !Object.hasOwn(fixed, name));
    const field = (name: string, density: number): unknown =>
      required.includes(name) || this.random.chance(density)
        ? this.of(properties[name]!, `${path}.${name}`)
        : undefined;
    const complete = (fields: Fields): Fields => {
      const present = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
      applyDefaults(schema, present);
      return present;
    };

    let value = complete(
      Object.fromEntries(
        names.map((name) => [name, free.includes(name) ? field(name, this.#density) : structuredClone(fixed[name])]),
      ),
    );
    // Draws again one of the fields that a broken rule names, and keeps it unless that breaks more.
    let broken = brokenRules(schema, value);
    for (let tries = 0; broken.length > 0 && tries < REPAIRS; tries++) {
      const blamed = free.filter((name) => broken.some(({ rule }) => rule.includes(name)));
      if (blamed.length === 0) break;
      const name = this.random.pick(blamed);
      const next = complete({ ...value, [name]: field(name, 0.5) });
      const stillBroken = brokenRules(schema, next);
      if (stillBroken.length <= broken.length) [value, broken] = [next, stillBroken];
    }
    const isWhole = required.every((name) => name in value) && Object.keys(value).length >= minProperties;
    return isWhole && broken.length === 0 ? value : undefined;
  }

  /** By Kubernetes' convention, the values of a union's discriminator are the names of its members. */
  #union({ properties = {} }: Schema, path: string): Fields {
    const memberFor = (choice: unknown) =>
      Object.keys(properties).find((name) => name.toLowerCase() === String(choice).toLowerCase());
    for (const [name, field] of Object.entries<Keywords>(properties)) {
      const members = (field.enum ?? []).flatMap((choice) => memberFor(choice) ?? []);
      if (members.length < 2) continue;
      const choice = this.of(field, `${path}.${name}`);
      const valueOf = (member: string) =>
        member === memberFor(choice) ? this.of(properties[member]!, `${path}.${member}`) : undefined;
      return { [name]: choice, ...Object.fromEntries(members.map((member) => [member, valueOf(member)])) };
    }
    return {};
  }
}
